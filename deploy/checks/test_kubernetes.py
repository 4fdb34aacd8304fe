import copy
import re
import unittest

from cluster import applied, cluster
from database import database
from support import BIN, CommandError, Json, of_kind, run, succeeds, wait_until
from workload import container_port, from_pod, npcctl, pod_of, started, wait_for_probe


def selects(selector: Json, labels: Json) -> bool:
    terms = selector.get("matchExpressions", [])
    assert all(term["operator"] == "In" for term in terms)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(term["key"]) in term["values"] for term in terms
    )


class Base(unittest.TestCase):
    name = "base"
    replicas = (1, 1)

    def specs(self, kind: str) -> list[Json]:
        return [item["spec"] for item in of_kind(kind, applied(self.name))]

    def templates(self) -> list[Json]:
        return [spec["template"] for spec in self.specs("Deployment")]

    def test_it_has_exactly_its_pods_and_no_secret(self) -> None:
        objects = applied(self.name)
        kinds = {"Deployment", "Service", "PodDisruptionBudget", "NetworkPolicy"}
        self.assertEqual({item["kind"] for item in objects}, kinds)
        counts = {d["metadata"]["name"]: d["spec"]["replicas"] for d in of_kind("Deployment", objects)}
        self.assertEqual(counts, dict(zip(("npc-registry", "npc-scheduler"), self.replicas, strict=True)))

    def test_restricted_admission_takes_its_pods_and_refuses_a_laxer_one(self) -> None:
        for template in self.templates():
            cluster().admit(template)
            lax = copy.deepcopy(template)
            lax["spec"]["containers"][0]["securityContext"]["allowPrivilegeEscalation"] = True
            with self.assertRaisesRegex(CommandError, "forbidden: violates PodSecurity"):
                cluster().admit(lax)

    def test_pods_are_confined_and_run_this_version(self) -> None:
        version = run(BIN / "npcctl", "--version").split()[-1]
        for pod in (template["spec"] for template in self.templates()):
            (container,) = pod["containers"]
            self.assertEqual(container["image"], f"npc-registry:{version}")
            self.assertIs(pod["enableServiceLinks"], False)
            self.assertIs(pod["automountServiceAccountToken"], False)
            self.assertIs(container["securityContext"]["readOnlyRootFilesystem"], True)
            self.assertIn("memory", container["resources"]["limits"])
            grace = from_pod(pod).env["NPC_SHUTDOWN_GRACE"]
            self.assertLess(int(grace.removesuffix("s")), pod["terminationGracePeriodSeconds"])
        mounts = pod_of(self.name, "npc-registry")["containers"][0]["volumeMounts"]
        self.assertIn("/tmp", [mount["mountPath"] for mount in mounts if not mount.get("readOnly")])

    def test_every_variable_is_one_that_the_binary_reads(self) -> None:
        for workload in (from_pod(template["spec"]) for template in self.templates()):
            known = re.findall(r"\[env:\s+(\w+)", run(BIN / workload.command[0], "--help"))
            self.assertLessEqual(set(workload.env), set(known))

    def test_each_pod_has_a_policy_and_a_budget_that_allows_a_drain(self) -> None:
        for template in self.templates():
            labels = template["metadata"]["labels"]
            (budget,) = [s for s in self.specs("PodDisruptionBudget") if selects(s["selector"], labels)]
            self.assertEqual(budget["maxUnavailable"], 1)
            policies = [s for s in self.specs("NetworkPolicy") if selects(s["podSelector"], labels)]
            self.assertEqual({way for s in policies for way in s["policyTypes"]}, {"Ingress", "Egress"})
            opened = {port["port"] for s in policies for rule in s["ingress"] for port in rule["ports"]}
            self.assertEqual(opened, {port["name"] for port in template["spec"]["containers"][0]["ports"]})

    def test_the_binaries_run_as_the_manifests_say(self) -> None:
        pod = pod_of(self.name, "npc-registry")
        both = registry, _ = from_pod(pod), from_pod(pod_of(self.name, "npc-scheduler"))
        with started(*both) as processes:
            # With no database yet, the kubelet must neither restart them nor send them calls.
            wait_for_probe("startup", 200, *both)
            wait_for_probe("liveness", 200, *both)
            wait_for_probe("readiness", 503, *both)
            with database():
                wait_for_probe("readiness", 200, *both)
                for service in self.specs("Service"):
                    selector = {"matchLabels": service["selector"]}
                    (chosen,) = [t for t in self.templates() if selects(selector, t["metadata"]["labels"])]
                    port = container_port(chosen["spec"], service["ports"][0]["targetPort"])
                    self.assertEqual(npcctl(port, "list", "npcs", "-o", "json").strip(), "[]")

                token = "a-token-that-comes-later"
                with self.assertRaisesRegex(CommandError, "known token"):
                    npcctl(port, "status", token=token)
                (registry.mounts["/etc/npc/tokens"] / "tokens").write_text(f"later reader {token}\n")
                wait_until("it is let in", lambda: succeeds(lambda: npcctl(port, "status", token=token)), 10)

                for process in processes:
                    process.terminate()
                wait_for_probe("readiness", 503, registry)
                npcctl(port, "status", token=token)
                for process in processes:
                    self.assertEqual(process.wait(pod["terminationGracePeriodSeconds"]), 0)


class HighlyAvailable(Base):
    name = "ha"
    replicas = (3, 2)

    def test_connections_can_spread(self) -> None:
        self.assertIn("None", [service["clusterIP"] for service in self.specs("Service")])
        self.assertIn("NPC_MAX_CONNECTION_AGE", from_pod(pod_of(self.name, "npc-registry")).env)

    def test_a_roll_is_slower_than_a_client_looks_up_new_pods(self) -> None:
        (spec,) = [s for s in self.specs("Deployment") if s["replicas"] == self.replicas[0]]
        self.assertGreater(spec["minReadySeconds"], 30)
        self.assertEqual(spec["strategy"]["rollingUpdate"], {"maxSurge": 1, "maxUnavailable": 0})
