//! A streamed response's bytes, on their way into the engine and out of it.

#[derive(Default)]
pub struct Feed {
    /// Taken from Envoy and not yet given to the engine: part of a character, or what came during a wait.
    pub unread: Vec<u8>,
    /// Emitted by the engine and not yet given to Envoy.
    pub emitted: Vec<u8>,
    /// The upstream has sent its last byte.
    pub is_complete: bool,
}

impl Feed {
    /// Takes the whole characters. `None`, with nothing taken, if the bytes are not UTF-8.
    pub fn take_text(&mut self) -> Option<String> {
        let whole = match str::from_utf8(&self.unread) {
            Ok(text) => text.len(),
            Err(cut) if cut.error_len().is_none() && !self.is_complete => cut.valid_up_to(),
            Err(_) => return None,
        };
        let tail = self.unread.split_off(whole);
        String::from_utf8(std::mem::replace(&mut self.unread, tail)).ok()
    }
}
