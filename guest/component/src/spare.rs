//! Finds the free memory, so that the host can give it back to the system. A WebAssembly memory never shrinks.

use std::arch::wasm32::memory_size;

use crate::wit;

/// Smaller blocks would have few whole pages in them.
const BLOCK_BYTES: usize = 64 << 10;

/// Blocks that are allocated and never used. The allocator keeps nothing of its own inside them.
pub struct SpareMemory(Vec<Vec<u8>>);

impl SpareMemory {
    /// The allocator doesn't say what is free, but it grows the memory only when nothing is.
    pub fn take() -> Self {
        let mut blocks = Vec::with_capacity(memory_size(0) + 1);
        let pages = memory_size(0);
        while memory_size(0) == pages {
            blocks.push(Vec::with_capacity(BLOCK_BYTES));
        }
        Self(blocks)
    }
}

impl wit::GuestSpareMemory for SpareMemory {
    fn ranges(&self) -> Vec<(u32, u32)> {
        self.0.iter().map(|block| (block.as_ptr() as u32, block.capacity() as u32)).collect()
    }
}
