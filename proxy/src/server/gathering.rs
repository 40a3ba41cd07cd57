//! Sends a response's head and the start of its body in one system call.
//!
//! Pingora's own buffer sends a held head by itself as soon as a body does not fit behind it, which costs a packet and
//! a wake-up of the visitor. A larger buffer would hold back slow bodies, so this one stays as small and writes both.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use async_trait::async_trait;
use pingora::listeners::DEFAULT_L4_WRITE_BUFFER_SIZE;
use pingora::protocols::raw_connect::ProxyDigest;
use pingora::protocols::{
    GetProxyDigest, GetSocketDigest, GetTimingDigest, Peek, Shutdown, SocketDigest, Ssl, Stream, TimingDigest,
    UniqueID, UniqueIDType,
};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// Around a plain connection that has no write buffer of its own.
#[derive(Debug)]
pub struct Gathering<S: AsyncWrite + Unpin = Stream> {
    stream: S,
    held: Vec<u8>,
}

impl<S: AsyncWrite + Unpin> Gathering<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, held: Vec::new() }
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Gathering<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let Self { stream, held } = &mut *self;
        while held.len() + bytes.len() > DEFAULT_L4_WRITE_BUFFER_SIZE {
            let both = [IoSlice::new(held), IoSlice::new(bytes)];
            let sent = ready!(Pin::new(&mut *stream).poll_write_vectored(context, &both))?;
            let sent_of_held = held.drain(..sent.min(held.len())).len();
            if sent == 0 || sent > sent_of_held {
                return Poll::Ready(Ok(sent - sent_of_held));
            }
        }
        held.extend_from_slice(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let Self { stream, held } = &mut *self;
        while !held.is_empty() {
            match ready!(Pin::new(&mut *stream).poll_write(context, held))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                sent => drop(held.drain(..sent)),
            }
        }
        Pin::new(stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.as_mut().poll_flush(context))?;
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

/// Pingora relies on a last attempt to send what is held.
impl<S: AsyncWrite + Unpin> Drop for Gathering<S> {
    fn drop(&mut self) {
        let _ = Pin::new(self).poll_flush(&mut Context::from_waker(Waker::noop()));
    }
}

impl AsyncRead for Gathering {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, into)
    }
}

#[async_trait]
impl Shutdown for Gathering {
    async fn shutdown(&mut self) {
        let _ = tokio::io::AsyncWriteExt::shutdown(self).await;
    }
}

#[async_trait]
impl Peek for Gathering {
    async fn try_peek(&mut self, into: &mut [u8]) -> io::Result<bool> {
        self.stream.try_peek(into).await
    }
}

impl UniqueID for Gathering {
    fn id(&self) -> UniqueIDType {
        self.stream.id()
    }
}

impl Ssl for Gathering {}

impl GetTimingDigest for Gathering {
    fn get_timing_digest(&self) -> Vec<Option<TimingDigest>> {
        self.stream.get_timing_digest()
    }
}

impl GetProxyDigest for Gathering {
    fn get_proxy_digest(&self) -> Option<Arc<ProxyDigest>> {
        self.stream.get_proxy_digest()
    }
}

impl GetSocketDigest for Gathering {
    fn get_socket_digest(&self) -> Option<Arc<SocketDigest>> {
        self.stream.get_socket_digest()
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn bytes_arrive_whole_and_in_order_wherever_the_socket_cuts_a_write() {
        let sizes = [200, 19_000, 1, 1459, 1, 1460, 1461, 0, 700, 700, 700, 5];
        let all: Vec<u8> = (0..sizes.iter().sum::<usize>()).map(|n| (n % 251) as u8).collect();
        for room in [1, 199, 200, 201, 1460, 1 << 16] {
            let (near, mut far) = tokio::io::duplex(room);
            let (mut gathering, mut rest, mut arrived) = (Gathering::new(near), all.as_slice(), Vec::new());
            let write = async {
                for size in sizes {
                    gathering.write_all(rest.split_off(..size).unwrap()).await.unwrap();
                }
                AsyncWriteExt::shutdown(&mut gathering).await.unwrap();
            };
            tokio::join!(write, far.read_to_end(&mut arrived)).1.unwrap();
            assert!(arrived == all, "with room for {room} bytes");
        }
    }
}
