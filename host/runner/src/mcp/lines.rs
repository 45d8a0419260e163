//! The lines of a stdio transport.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;

pub struct LineReader<R> {
    reader: BufReader<R>,
    limit: u64,
}

impl<R: AsyncRead + Unpin> LineReader<R> {
    pub fn new(reader: R, limit: usize) -> Self {
        Self { reader: BufReader::with_capacity(64 << 10, reader), limit: limit as u64 }
    }

    /// The next line that isn't blank. Of one over the limit it gives one byte too many, and drops the rest.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            let mut line = self.piece().await?;
            if line.ends_with(b"\n") || line.len() as u64 <= self.limit {
                // Some servers end a line at a lone carriage return, and would read a message that was not checked.
                line.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b' ');
                line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii().to_vec();
            } else {
                while self.piece().await.is_some_and(|rest| !rest.ends_with(b"\n")) {}
            }
            if !line.is_empty() {
                return Some(line);
            }
        }
    }

    async fn piece(&mut self) -> Option<Vec<u8>> {
        let mut piece = Vec::new();
        let length = (&mut self.reader).take(self.limit + 1).read_until(b'\n', &mut piece).await.ok()?;
        (length > 0).then_some(piece)
    }
}

/// Several tasks write whole lines to it.
pub struct LineWriter<W>(Mutex<Option<W>>);

impl<W: AsyncWrite + Unpin> LineWriter<W> {
    pub fn new(writer: W) -> Self {
        Self(Mutex::new(Some(writer)))
    }

    pub async fn write(&self, line: &[u8]) -> io::Result<()> {
        let mut held = self.0.lock().await;
        let writer = held.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        writer.write_all(&[line, b"\n"].concat()).await?;
        writer.flush().await
    }

    pub async fn close(&self) {
        self.0.lock().await.take();
    }
}
