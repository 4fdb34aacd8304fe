//! Prost's codec, but for two things. A message that cannot be decoded is the sender's fault, where
//! tonic would call it `INTERNAL`. And a server may refuse a request by its weight, before it is decoded.

use std::marker::PhantomData;

use prost::bytes::Buf;
use prost::{Message, Name};
use tonic::codec::{self, BufferSettings, DecodeBuf};
use tonic_prost::ProstEncoder;

/// No message this short is heavy enough to be worth weighing.
const LONGEST_UNWEIGHED: usize = 256;

/// What a server lets one request take in memory.
pub struct Admission {
    pub most_bytes: usize,
    /// Is told the weight of a request that is within that, and may still refuse it.
    pub charge: Box<dyn Fn(usize) -> Result<(), tonic::Status> + Send + Sync>,
}

tokio::task_local! {
    /// Tonic makes its codecs with no argument, so this is the only way to tell one about its call.
    pub static ADMISSION: Admission;
}

impl Admission {
    fn admit(&self, message: &prost_reflect::MessageDescriptor, bytes: &[u8]) -> Result<(), tonic::Status> {
        let weight = crate::weight::weigh(message, bytes, self.most_bytes);
        if weight > self.most_bytes {
            let most = self.most_bytes >> 20;
            let problem = format_args!(
                "the request has so many parts that it would take over {most} MiB of memory; split it"
            );
            return Err(crate::to_status(&npc_core::Error::invalid("", problem)));
        }
        (self.charge)(weight)
    }
}

/// Most messages are small, and tonic's two buffers of 8 KiB a call show in a profile.
pub(crate) fn buffers() -> BufferSettings {
    BufferSettings::new(1024, 32 << 10)
}

pub struct Codec<Sent, Received>(PhantomData<(Sent, Received)>);

pub struct Decoder<Received>(PhantomData<Received>);

impl<Sent, Received> Default for Codec<Sent, Received> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<Sent: Message + 'static, Received: Message + Name + Default + 'static> codec::Codec
    for Codec<Sent, Received>
{
    type Encode = Sent;
    type Decode = Received;
    type Encoder = ProstEncoder<Sent>;
    type Decoder = Decoder<Received>;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::new(buffers())
    }

    fn decoder(&mut self) -> Self::Decoder {
        Decoder(PhantomData)
    }
}

impl<Received: Message + Name + Default> codec::Decoder for Decoder<Received> {
    type Item = Received;
    type Error = tonic::Status;

    fn buffer_settings(&self) -> BufferSettings {
        buffers()
    }

    fn decode(&mut self, bytes: &mut DecodeBuf<'_>) -> Result<Option<Received>, tonic::Status> {
        if bytes.remaining() > LONGEST_UNWEIGHED {
            let admit = |admission: &Admission| {
                admission.admit(&crate::reflect::descriptor::<Received>(), bytes.chunk())
            };
            ADMISSION.try_with(admit).unwrap_or(Ok(()))?;
        }
        Received::decode(bytes).map(Some).map_err(|error| {
            let text = error.to_string();
            let problem = if text.ends_with("recursion limit reached") {
                "the message is nested too deeply"
            } else {
                &text
            };
            crate::to_status(&npc_core::Error::invalid("", problem))
        })
    }
}
