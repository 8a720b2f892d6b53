//! Standard input and output for the runtime. Tokio's own hand every write and flush to another thread, and those
//! hand-overs are a good part of a warm call.

use std::io::{self, Cursor, Write};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::mpsc;

/// A thread takes in all that comes, so a client can finish writing while [`Output`] waits for it to read.
pub struct Input {
    chunks: mpsc::UnboundedReceiver<Vec<u8>>,
    present: Cursor<Vec<u8>>,
}

impl Input {
    pub fn start() -> io::Result<Self> {
        let (sender, chunks) = mpsc::unbounded_channel();
        std::thread::Builder::new().spawn(move || {
            let _ = io::copy(&mut io::stdin().lock(), &mut Forward(sender));
        })?;
        Ok(Self { chunks, present: Cursor::default() })
    }
}

struct Forward(mpsc::UnboundedSender<Vec<u8>>);

impl Write for Forward {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.present.position() == self.present.get_ref().len() as u64 {
            // With no further chunk nothing is read, which is the end.
            self.present = Cursor::new(ready!(self.chunks.poll_recv(context)).unwrap_or_default());
        }
        Pin::new(&mut self.present).poll_read(context, into)
    }
}

pub struct Output;

impl AsyncWrite for Output {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Poll::Ready(io::stdout().write_all(bytes).map(|()| bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(io::stdout().flush())
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.poll_flush(context)
    }
}
