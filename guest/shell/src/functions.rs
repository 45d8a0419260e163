//! The functions that a line defines. Each is read where it is called, with that call's arguments.

use std::rc::Rc;

use crate::state::{State, Text};
use crate::syntax::Node;
use crate::walk::{Outcome, Streams, Walker};
use crate::{Doubt, mark};

pub(crate) struct Function {
    name: String,
    body: Rc<Node>,
    defined_in: State,
    is_called: bool,
    is_running: bool,
}

impl Walker {
    pub(crate) fn define(&mut self, name: &str, body: &Rc<Node>, state: &State) {
        let (name, body, defined_in) = (name.to_owned(), Rc::clone(body), state.clone());
        self.functions.push(Function { name, body, defined_in, is_called: false, is_running: false });
    }

    /// `None` if the line has defined no such function.
    pub(crate) fn call(
        &mut self,
        name: &str,
        arguments: &[Text],
        state: &State,
        streams: &Streams,
    ) -> Option<Outcome> {
        self.spend(self.functions.len());
        let position = self.functions.iter().rposition(|function| function.name == name)?;
        let mut inner = state.clone();
        inner.set_arguments(Some(arguments));
        let outcome = self.enter(position, &inner, streams)?;
        Some(Outcome::of(&outcome.either().without_changes(&inner, state), outcome.output))
    }

    /// A later line may call them, with any arguments and input.
    pub(crate) fn walk_uncalled_functions(&mut self) {
        let streams = Streams { input: Some(Text::of(mark::COMPUTED)), is_captured: false };
        let mut position = 0;
        // A body may define further functions.
        while let Some(function) = self.functions.get(position) {
            if !function.is_called {
                let mut state = function.defined_in.clone();
                state.set_arguments(None);
                self.enter(position, &state, &streams);
            }
            position += 1;
        }
    }

    fn enter(&mut self, position: usize, state: &State, streams: &Streams) -> Option<Outcome> {
        let function = self.functions.get_mut(position)?;
        if function.is_running {
            self.doubt(Doubt::Recursion);
            return None;
        }
        (function.is_called, function.is_running) = (true, true);
        let body = Rc::clone(&function.body);
        let outcome = self.walk(&body, state, streams);
        self.functions.get_mut(position)?.is_running = false;
        Some(outcome)
    }
}
