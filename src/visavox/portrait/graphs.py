"""Edits to the published ONNX files, made on their protobuf bytes so that the `onnx` package is not needed."""

from collections.abc import Iterator

_GRAPH = 7  # of ModelProto
_NODE, _INITIALIZER, _INPUT, _OUTPUT, _VALUE_INFO = 1, 5, 11, 12, 13  # of GraphProto
_NODE_INPUT, _NODE_OUTPUT, _OPERATOR, _ATTRIBUTE = 1, 2, 4, 5  # of NodeProto
_DIMS, _TENSOR_NAME = 1, 8  # of TensorProto
_NAME, _TYPE = 1, 2  # of ValueInfoProto
_FLOAT_TENSOR_OF_ANY_SHAPE = b"\x0a\x02\x08\x01"  # a TypeProto


def runnable(model: bytes, only_input: str) -> bytes:
    """The same network, as ONNX Runtime takes it and runs it fastest.

    Declared shapes go, as YuNet states 640 x 640 but takes any size. So do other inputs: SFace lists its weights there.
    """
    return b"".join(
        _field(_GRAPH, b"".join(_edited_graph(body, only_input.encode()))) if number == _GRAPH else whole
        for number, body, whole in _fields(model)
    )


def _edited_graph(graph: bytes, only_input: bytes) -> Iterator[bytes]:
    weights = _values(graph, _INITIALIZER)
    scalars = {_values(each, _TENSOR_NAME)[0] for each in weights if _values(each, _DIMS) == [b"\x01"]}
    for number, body, whole in _fields(graph):
        if number in (_INPUT, _OUTPUT):
            (name,) = _values(body, _NAME)
            if number == _OUTPUT or name == only_input:
                yield _field(number, _field(_NAME, name) + _field(_TYPE, _FLOAT_TENSOR_OF_ANY_SHAPE))
        elif number == _NODE:
            yield from (_field(_NODE, node) for node in _edited_node(body, scalars))
        elif number != _VALUE_INFO:
            yield whole


def _edited_node(node: bytes, scalars: set[bytes]) -> list[bytes]:
    (operator,), inputs = _values(node, _OPERATOR), _values(node, _NODE_INPUT)
    if operator == b"DequantizeLinear" and inputs[1] in scalars:  # the runtime refuses a block size with one scale
        return [b"".join(whole for number, _, whole in _fields(node) if number != _ATTRIBUTE)]
    if operator == b"PRelu":
        return _parametric_relu(inputs[0], inputs[1], _values(node, _NODE_OUTPUT)[0])
    return [node]


def _parametric_relu(x: bytes, slope: bytes, out: bytes) -> list[bytes]:
    """As x + (1 - slope) relu(-x). The runtime vectorises these, unlike PRelu: SFace takes half the time."""
    zeros, ones, minus_ones, rest, negated, below, excess = (out + b"/%d" % step for step in range(7))
    return [
        _node(b"Sub", zeros, slope, slope),  # the first four are worked out once, on loading
        _node(b"Exp", ones, zeros),
        _node(b"Neg", minus_ones, ones),
        _node(b"Sub", rest, ones, slope),
        _node(b"Mul", negated, x, minus_ones),
        _node(b"Relu", below, negated),
        _node(b"Mul", excess, below, rest),
        _node(b"Add", out, excess, x),
    ]


def _node(operator: bytes, output: bytes, *inputs: bytes) -> bytes:
    given = b"".join(_field(_NODE_INPUT, each) for each in inputs)
    return given + _field(_NODE_OUTPUT, output) + _field(_OPERATOR, operator)


def _values(message: bytes, number: int) -> list[bytes]:
    return [body for each, body, _ in _fields(message) if each == number]


def _fields(message: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each field's number, its content, and all of its bytes. These messages hold only integers and byte strings."""
    start = 0
    while start < len(message):
        key, position = _read_integer(message, start)
        value, end = _read_integer(message, position)
        if key & 7 == 2:  # the integer was a length
            position, end = end, end + value
        yield key >> 3, message[position:end], message[start:end]
        start = end


def _field(number: int, content: bytes) -> bytes:
    return _integer(number << 3 | 2) + _integer(len(content)) + content


def _read_integer(message: bytes, position: int) -> tuple[int, int]:
    if (byte := message[position]) < 128:
        return byte, position + 1
    rest, end = _read_integer(message, position + 1)
    return byte & 127 | rest << 7, end


def _integer(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _integer(value >> 7)
