//! Compressed bodies.
//!
//! A few kilobytes can unpack to gigabytes, so unpacking stops at the size limit.

use std::io::Read;

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::MAX_BODY_BYTES;

/// A `Content-Encoding` that can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    Gzip,
    Zstd,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnpackError {
    TooLarge,
    Damaged,
}

impl Coding {
    pub fn named(name: &str) -> Option<Self> {
        match &*name.trim().to_ascii_lowercase() {
            "gzip" | "x-gzip" => Some(Self::Gzip),
            "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn unpack(self, mut packed: &[u8]) -> Result<Vec<u8>, UnpackError> {
        let mut body = Vec::new();
        match self {
            Self::Gzip => {
                let mut bounded = MultiGzDecoder::new(packed).take(MAX_BODY_BYTES as u64 + 1);
                bounded.read_to_end(&mut body).map_err(|_| UnpackError::Damaged)?;
            }
            Self::Zstd => {
                while !packed.is_empty() && body.len() <= MAX_BODY_BYTES {
                    unpack_zstd_frame(&mut packed, &mut body)?;
                }
            }
        }
        if body.len() > MAX_BODY_BYTES { Err(UnpackError::TooLarge) } else { Ok(body) }
    }
}

/// The library's reader would fill a frame's whole window first, and the sender chooses that size.
fn unpack_zstd_frame(packed: &mut &[u8], body: &mut Vec<u8>) -> Result<(), UnpackError> {
    // A new decoder sets no memory aside for the window, so it can take the largest that `zstd --long` writes.
    let mut decoder = FrameDecoder::new();
    decoder.set_max_window_size(1 << 31);
    match decoder.init(&mut *packed) {
        Ok(()) => {}
        Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
            *packed = packed.get(length as usize..).ok_or(UnpackError::Damaged)?;
            return Ok(());
        }
        Err(FrameDecoderError::WindowSizeTooBig { .. }) => return Err(UnpackError::TooLarge),
        Err(_) => return Err(UnpackError::Damaged),
    }
    let room = BlockDecodingStrategy::UptoBytes(MAX_BODY_BYTES + 1 - body.len());
    if !decoder.decode_blocks(packed, room).map_err(|_| UnpackError::Damaged)? {
        return Err(UnpackError::TooLarge);
    }
    decoder.collect_to_writer(body).map_err(|_| UnpackError::Damaged)?;
    // The upstream gets the body unpacked, and so can't notice damage itself.
    let checksum = decoder.get_checksum_from_data();
    if checksum.is_none() || checksum == decoder.get_calculated_checksum() {
        Ok(())
    } else {
        Err(UnpackError::Damaged)
    }
}
