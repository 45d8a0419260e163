"""Calls a function of the component through wasmtime's C API.

The binding's own `Func.__call__` looks every type up again on each call, which costs more than a small
check does. It also lowers an `option` through a module-level set, which two threads can corrupt.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from wasmtime import Store, WasmtimeError, _ffi, component

_c: Any = _ffi
_Value = _c.wasmtime_component_val_t
_BYTES = ctypes.POINTER(_c.wasm_byte_t)
_BOOL, _U16, _U32, _STRING, _LIST, _RECORD, _TUPLE, _VARIANT, _ENUM, _OPTION, _RESULT, _RESOURCE = (
    getattr(_c, f"WASMTIME_COMPONENT_{kind}").value
    for kind in "BOOL U16 U32 STRING LIST RECORD TUPLE VARIANT ENUM OPTION RESULT RESOURCE".split()  # noqa: SIM905
)

# Writes a Python value into a C one. wasmtime only reads arguments, so their memory stays Python's,
# and the list keeps it alive until the call returns.
_Lower = Callable[[Any, Any, list[object]], None]


class Function:
    """A record goes in as an object and comes out as a dict. A variant or result is `(case, payload)`."""

    def __init__(self, store: Store, function: component.Func) -> None:
        self._store, self._function = store, function
        self._lowers = [_lowering(kind) for _, kind in function.type(store).params]
        self._arguments_type = _Value * len(self._lowers)

    def __call__(self, *values: object) -> Any:
        arguments, result = self._arguments_type(), _Value()
        alive: list[object] = []
        for lower, value, argument in zip(self._lowers, values, arguments, strict=True):
            lower(value, argument, alive)
        error = _c.wasmtime_component_func_call(
            ctypes.byref(self._function._func), self._store._context(), arguments, len(values), result, 1
        )
        if error:
            raise WasmtimeError._from_ptr(error)
        try:
            return _lift(result)
        finally:
            _c.wasmtime_component_val_delete(result)


def _lowering(kind: component.ValType) -> _Lower:
    match kind:
        case component.Bool():
            return _scalar(_BOOL, "boolean")
        case component.U16():
            return _scalar(_U16, "u16")
        case component.U32():
            return _scalar(_U32, "u32")
        case component.String():
            return _text(_STRING)
        case component.EnumType():
            return _text(_ENUM)
        case component.ListType():
            return _list(_lowering(kind.element))
        case component.OptionType():
            return _option(_lowering(kind.payload))
        case component.RecordType():
            return _record(kind)
        case component.BorrowType():
            return _borrow
    raise TypeError(f"the component takes a `{type(kind).__name__}`, which this host doesn't know")


def _scalar(kind: int, member: str) -> _Lower:
    def lower(value: int, target: Any, alive: list[object]) -> None:
        target.kind = kind
        setattr(target.of, member, value)

    return lower


def _view(data: bytes) -> Any:
    # `ctypes.cast` would leave a cycle, and with it a whole body, for the collector.
    return _c.wasm_name_t(len(data), _BYTES.from_buffer_copy(ctypes.c_char_p(data)))


def _text(kind: int) -> _Lower:
    def lower(value: str, target: Any, alive: list[object]) -> None:
        data = str.encode(value)
        alive.append(data)
        target.kind, target.of.string = kind, _view(data)

    return lower


def _list(lower_item: _Lower) -> _Lower:
    def lower(value: list[object], target: Any, alive: list[object]) -> None:
        items = (_Value * len(value))()
        alive.append(items)
        for item, slot in zip(value, items, strict=True):
            lower_item(item, slot, alive)
        target.kind, target.of.list = _LIST, (len(items), items)

    return lower


def _option(lower_some: _Lower) -> _Lower:
    def lower(value: object, target: Any, alive: list[object]) -> None:
        target.kind = _OPTION
        if value is not None:
            some = _Value()
            alive.append(some)
            lower_some(value, some, alive)
            target.of.option = ctypes.pointer(some)

    return lower


def _record(kind: component.RecordType) -> _Lower:
    fields = [(name.encode(), name.replace("-", "_"), _lowering(field)) for name, field in kind.fields]
    entries_type = _c.wasmtime_component_valrecord_entry_t * len(fields)

    def lower(value: object, target: Any, alive: list[object]) -> None:
        entries = entries_type()
        alive.append(entries)
        for (name, attribute, lower_field), entry in zip(fields, entries, strict=True):
            entry.name = _view(name)
            lower_field(getattr(value, attribute), entry.val, alive)
        target.kind, target.of.record = _RECORD, (len(entries), entries)

    return lower


def _borrow(value: component.ResourceAny, target: Any, alive: list[object]) -> None:
    target.kind, target.of.resource = _RESOURCE, value.ptr()


def _string(name: Any) -> str:
    return ctypes.string_at(name.data, name.size).decode()


def _lift(value: Any) -> Any:
    kind, of = value.kind, value.of
    if kind in (_STRING, _ENUM):
        return _string(of.string)
    if kind == _RECORD:
        entries = of.record.data[: of.record.size]
        return {_string(entry.name).replace("-", "_"): _lift(entry.val) for entry in entries}
    if kind == _VARIANT:
        return _string(of.variant.discriminant), _lift(of.variant.val[0]) if of.variant.val else None
    if kind == _RESULT:
        return "ok" if of.result.is_ok else "error", _lift(of.result.val[0]) if of.result.val else None
    if kind in (_LIST, _TUPLE):
        return [_lift(of.list.data[index]) for index in range(of.list.size)]
    if kind == _RESOURCE:
        return component.ResourceAny._from_ptr(_c.wasmtime_component_resource_any_clone(of.resource))
    if kind in (_U16, _U32):
        return of.u16 if kind == _U16 else of.u32
    raise TypeError(f"the component returned a value of kind {kind}, which this host doesn't know")
