// Sends a faulty request to the registry at the given address, and prints why it was refused.
// It frames the call by hand, so that it needs only Google.Protobuf. With Grpc.Net.Client, the same
// bytes are `error.Trailers.GetValueBytes("grpc-status-details-bin")` of an RpcException.
using System;
using System.Buffers.Binary;
using System.Linq;
using System.Net;
using System.Net.Http;
using Google.Protobuf;
using Google.Rpc;
using NpcRegistry.V1;

Npc npc = new() { Id = "not an id" };
byte[] request = new GetNpcRequest { Id = npc.Id }.ToByteArray();
byte[] frame = [0, 0, 0, 0, 0, .. request];
BinaryPrimitives.WriteInt32BigEndian(frame.AsSpan(1), request.Length);

using HttpClient client = new()
{
    DefaultRequestVersion = HttpVersion.Version20,
    DefaultVersionPolicy = HttpVersionPolicy.RequestVersionExact,
};
using ByteArrayContent content = new(frame) { Headers = { ContentType = new("application/grpc") } };
using HttpResponseMessage response = await client.PostAsync($"http://{args[0]}/npc.v1.NpcService/GetNpc", content);

// A call that fails at once has its status among the headers, in base64 with no padding.
string encoded = response.Headers.GetValues("grpc-status-details-bin").Single();
Status status = Status.Parser.ParseFrom(Convert.FromBase64String(encoded.PadRight((encoded.Length + 3) / 4 * 4, '=')));
foreach (var detail in status.Details)
{
    if (detail.TryUnpack(out ErrorInfo info))
    {
        Console.WriteLine($"reason {info.Reason}");
    }
    else if (detail.TryUnpack(out BadRequest faults))
    {
        foreach (var violation in faults.FieldViolations)
        {
            Console.WriteLine($"field {violation.Field}");
        }
    }
}
