//! The guest's memory, mapped here and not by wasmtime, so that instances can share pages and give them back.
//!
//! A loaded policy is kept as an [`Image`]. Each new instance maps that image copy-on-write, so it starts with the
//! policy and its lists at no cost, and owns only the pages that it writes to.

use std::cell::Cell;
use std::ffi::c_void;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, ptr, slice};

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap, mmap_anonymous, mprotect, munmap};
use rustix::param::page_size;
use wasmtime::{LinearMemory, MemoryCreator, MemoryType};

const USABLE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);
const IN_PLACE: MapFlags = MapFlags::PRIVATE.union(MapFlags::FIXED);

/// The bytes of a guest's memory, in a file that has no name.
pub(crate) struct Image {
    file: File,
    pub bytes: usize,
}

/// An address range of which the start is usable. The rest traps, and compiled code relies on that.
pub(crate) struct Mapping {
    /// With a guard on either side of the memory.
    reserved: Range<usize>,
    base: usize,
    capacity: usize,
    size: AtomicUsize,
}

thread_local! {
    /// wasmtime passes a creator nothing of the instance, but calls it on the thread that instantiates.
    static FIRST_SIZE: Cell<usize> = const { Cell::new(0) };
    static CREATED: Cell<Option<Arc<Mapping>>> = const { Cell::new(None) };
}

/// Runs `instantiate` with a memory of at least `size` bytes, and gives that memory too.
pub(crate) fn with_mapping<T>(size: usize, instantiate: impl FnOnce() -> T) -> (T, Option<Arc<Mapping>>) {
    FIRST_SIZE.set(size);
    (instantiate(), CREATED.take())
}

impl Mapping {
    fn new(capacity: usize, guard: usize) -> io::Result<Self> {
        let length = guard + capacity + guard;
        // SAFETY: the system chooses the address, so nothing else is there.
        let start =
            unsafe { mmap_anonymous(ptr::null_mut(), length, ProtFlags::empty(), MapFlags::PRIVATE) }?;
        let start = start as usize;
        Ok(Self { reserved: start..start + length, base: start + guard, capacity, size: AtomicUsize::new(0) })
    }

    pub fn size(&self) -> usize {
        self.size.load(Ordering::Relaxed)
    }

    fn at(&self, offset: usize) -> *mut c_void {
        (self.base + offset) as *mut c_void
    }

    fn grow_to(&self, size: usize) -> io::Result<()> {
        let old = self.size();
        if size > self.capacity {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        if size > old {
            // SAFETY: these pages are inside the reservation, and nothing uses them yet.
            unsafe { mprotect(self.at(old), size - old, MprotectFlags::READ | MprotectFlags::WRITE) }?;
            self.size.store(size, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Copies the memory. Pages of zeros are left out, and so take no room.
    ///
    /// # Safety
    ///
    /// The guest must not be running.
    pub unsafe fn image(&self) -> io::Result<Image> {
        let image = Image { file: unnamed_file()?, bytes: self.size() };
        image.file.set_len(image.bytes as u64)?;
        // SAFETY: this much is usable, and the caller sees to it that nothing writes there.
        let bytes = unsafe { slice::from_raw_parts(self.at(0).cast::<u8>(), image.bytes) };
        let zeros = vec![0; page_size()];
        for (number, page) in bytes.chunks(zeros.len()).enumerate().filter(|(_, page)| *page != zeros) {
            image.file.write_all_at(page, (number * zeros.len()) as u64)?;
        }
        Ok(image)
    }

    /// # Safety
    ///
    /// The guest must not be running.
    pub unsafe fn start_from(&self, image: &Image) -> io::Result<()> {
        self.grow_to(image.bytes)?;
        // SAFETY: it replaces usable pages of this reservation with usable ones. The file never changes.
        unsafe { mmap(self.at(0), image.bytes, USABLE, IN_PLACE, &image.file, 0) }?;
        Ok(())
    }

    /// Gives the whole pages of `range` back to the system. What they held is lost.
    ///
    /// # Safety
    ///
    /// The guest must not be running.
    pub unsafe fn discard(&self, range: Range<usize>) -> io::Result<()> {
        let page = page_size();
        let (start, end) = (range.start.next_multiple_of(page), range.end.min(self.size()) / page * page);
        if start < end {
            // SAFETY: the range was cut to the usable pages, which stay usable, whatever the guest claimed.
            #[cfg(target_os = "linux")]
            unsafe { rustix::mm::madvise(self.at(start), end - start, rustix::mm::Advice::LinuxDontNeed) }?;
            // SAFETY: as above. Other systems take that advice only as a hint.
            #[cfg(not(target_os = "linux"))]
            unsafe { mmap_anonymous(self.at(start), end - start, USABLE, IN_PLACE) }?;
        }
        Ok(())
    }

    /// Unmaps the pages of an image that were only read. They come back when they are next read.
    ///
    /// That frees nothing, but Linux counts a shared page in the process's size once for each instance that has read
    /// it, and operators and the out-of-memory killer go by that size.
    ///
    /// # Safety
    ///
    /// The guest must not be running.
    #[cfg(target_os = "linux")]
    pub unsafe fn unmap_shared(&self, image_bytes: usize) -> io::Result<()> {
        // These are the bits "present" and "of a file" in the kernel's `pagemap`. A written page has only the first.
        const SHARED: u64 = 1 << 63 | 1 << 61;
        let page = page_size();
        let mut entries = vec![[0; 8]; image_bytes / page];
        File::open("/proc/self/pagemap")?
            .read_exact_at(entries.as_flattened_mut(), (self.base / page * 8) as u64)?;
        let is_shared = |entry: &[u8; 8]| u64::from_ne_bytes(*entry) & SHARED == SHARED;
        let mut start = 0;
        for run in entries.chunk_by(|first, second| is_shared(first) == is_shared(second)) {
            let end = start + run.len() * page;
            if run.first().is_some_and(is_shared) {
                // SAFETY: these pages are as the image has them, so nothing is lost.
                unsafe { self.discard(start..end) }?;
            }
            start = end;
        }
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: wasmtime has let go of the memory, since it held a reference.
        let _ = unsafe { munmap(self.reserved.start as *mut c_void, self.reserved.len()) };
    }
}

#[cfg(target_os = "linux")]
fn unnamed_file() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("toolrail-policy", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn unnamed_file() -> io::Result<File> {
    tempfile::tempfile()
}

struct GuestMemory(Arc<Mapping>);

// SAFETY: the memory never moves, and the reservation and guards are as large as wasmtime asked.
unsafe impl LinearMemory for GuestMemory {
    fn byte_size(&self) -> usize {
        self.0.size()
    }

    fn byte_capacity(&self) -> usize {
        self.0.capacity
    }

    fn grow_to(&mut self, size: usize) -> wasmtime::Result<()> {
        Ok(self.0.grow_to(size)?)
    }

    fn as_ptr(&self) -> *mut u8 {
        self.0.at(0).cast()
    }
}

pub(crate) struct Creator;

// SAFETY: each memory is a new mapping, filled with zeros.
unsafe impl MemoryCreator for Creator {
    fn new_memory(
        &self,
        _: MemoryType,
        minimum: usize,
        _: Option<usize>,
        reservation: Option<usize>,
        guard: usize,
    ) -> Result<Box<dyn LinearMemory>, String> {
        let create = || {
            let size = minimum.max(FIRST_SIZE.take());
            let mapping = Mapping::new(reservation.unwrap_or_default().max(size), guard)?;
            mapping.grow_to(size)?;
            io::Result::Ok(Arc::new(mapping))
        };
        let mapping = create().map_err(|error| format!("can't map the guard's memory: {error}"))?;
        CREATED.set(Some(Arc::clone(&mapping)));
        Ok(Box::new(GuestMemory(mapping)))
    }
}
