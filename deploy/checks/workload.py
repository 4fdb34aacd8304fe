"""Turns a container's description into a process on this machine."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cluster import applied
from support import (
    BIN,
    Json,
    background,
    compose_folder,
    database_password,
    get,
    of_kind,
    run,
    scratch,
    secret,
    wait_until,
)


@dataclass
class Workload:
    command: list[str]
    env: dict[str, str]
    # Where each mount path is on this machine.
    mounts: dict[str, Path]
    # The port and path of each probe.
    probes: dict[str, tuple[int, str]]

    def localised(self, text: str) -> str:
        for mount, folder in self.mounts.items():
            text = text.replace(f"{mount}/", f"{folder}/")
        return text

    def status(self, probe: str) -> int:
        return get(*self.probes[probe])[0]

    def metrics(self) -> str:
        return get(self.probes["readiness"][0], "/metrics")[1]


def secrets() -> dict[str, dict[str, str]]:
    """The Secrets that docs/deploying.md has the operator create."""
    tls = "sslmode=verify-full&sslrootcert=/etc/npc/database-ca/ca.crt"
    return {
        "npc-database": {"url": f"postgres://npc:{database_password()}@127.0.0.1/npc?{tls}"},
        "npc-database-ca": {"ca.crt": secret("ca.crt")},
        "npc-tokens": {"tokens": secret("registry/tokens")},
        "npc-tls": {name: secret(f"registry/{name}") for name in ("tls.crt", "tls.key")},
    }


def container_port(pod: Json, name: str) -> int:
    (port,) = [port for port in pod["containers"][0]["ports"] if port["name"] == name]
    return int(port["containerPort"])


def from_pod(pod: Json) -> Workload:
    (container,) = pod["containers"]
    env = {}
    for variable in container["env"]:
        source = variable.get("valueFrom", {}).get("secretKeyRef")
        env[variable["name"]] = secrets()[source["name"]][source["key"]] if source else variable["value"]
    mounts = {}
    for mount in container["volumeMounts"]:
        assert "subPath" not in mount, "the kubelet does not update a subPath"
        (volume,) = [volume for volume in pod["volumes"] if volume["name"] == mount["name"]]
        if "secret" in volume:
            mounts[mount["mountPath"]] = folder = scratch()
            for name, text in secrets()[volume["secret"]["secretName"]].items():
                (folder / name).write_text(text)
    probes = {}
    for probe in ("startup", "liveness", "readiness"):
        request = container[f"{probe}Probe"]["httpGet"]
        probes[probe] = (container_port(pod, request["port"]), request["path"])
    return Workload(container["command"] + container.get("args", []), env, mounts, probes)


def from_compose(service: Json) -> Workload:
    url = service["environment"]["DATABASE_URL"].replace("@postgres:", "@127.0.0.1:")
    binds = [volume for volume in service.get("volumes", []) if volume["type"] == "bind"]
    return Workload(
        service["command"],
        {**service["environment"], "DATABASE_URL": url},
        {volume["target"]: Path(volume["source"]) for volume in binds},
        {"readiness": (service["ports"][-1]["target"], "/readyz")},
    )


def pod_of(kustomization: str, name: str) -> Json:
    deployments = of_kind("Deployment", applied(kustomization))
    pods: list[Json] = [d["spec"]["template"]["spec"] for d in deployments if d["metadata"]["name"] == name]
    return pods[0]


@contextmanager
def started(*workloads: Workload) -> Iterator[list[subprocess.Popen[bytes]]]:
    """Starts them with no other environment than their own."""
    with ExitStack() as stack:
        processes = []
        for workload in workloads:
            for file in (file for folder in workload.mounts.values() for file in folder.glob("url")):
                file.write_text(workload.localised(file.read_text()))
            program, *arguments = map(workload.localised, workload.command)
            env = {name: workload.localised(value) for name, value in workload.env.items()}
            processes.append(stack.enter_context(background(BIN / program, *arguments, env=env)))
        yield processes


def wait_for_probe(probe: str, status: int, *workloads: Workload) -> None:
    wait_until(f"{probe} gives {status}", lambda: all(w.status(probe) == status for w in workloads), 30)


def npcctl(port: int, *arguments: str, token: str | None = None) -> str:
    """Calls over TLS, as the admin unless given a token."""
    env = {
        "NPC_ADDR": f"127.0.0.1:{port}",
        "NPC_CA_CERT": f"{compose_folder()}/secrets/ca.crt",
        "NPC_TOKEN": token or secret("registry/tokens").split()[2],
    }
    return run(BIN / "npcctl", *arguments, env=env)
