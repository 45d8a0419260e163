"""Arguments that the guard allows are read alike by Python and by Node, and are within the rule in both."""

import json
import random
import subprocess

from conformance.cases import policy_named
from conformance.hosts.lines import converse
from conformance.trials import Traffic
from support.dialects import Call, Scenario, openai_chat

KEYS = ['"memo"', '"to"', '"台"', '""', '"a\\u0062"', '"ab"', '"__proto__"', '"0"']
ODD_KEYS = ['"amount"', '"Amount"', '"\\u0061mount"', "amount", "'amount'", '"amount\\u0000"', '"\\udc00"']
AMOUNTS = ["0", "-0", "5", "99999.99", "100000", "1e5", "1E+5", "0.1e6", "1000000e-1", "1e-400", "100000.0"]
ODD_AMOUNTS = [
    *(
        "100001",
        "1e6",
        "100000.00000000001",
        "-1e-400",
        "1e400",
        "9007199254740993",
        "1" + "0" * 400,
        "[5]",
        "[]",
    ),
    *(
        "NaN",
        "Infinity",
        "-Infinity",
        "01",
        "+1",
        "1.",
        ".5",
        "1e",
        "0x10",
        "1_000",
        "１",
        '"5"',
        "true",
        "null",
    ),
]
VALUES = [
    '"tea"',
    '"台\\u53f0"',
    '"\\ud83d\\ude00"',
    '"\\"\\\\\\/\\b"',
    '"\u2028\x7f"',
    "true",
    "null",
    "-1.5e3",
    "12",
]
ODD_VALUES = ['"\\ud83d"', '"\\x41"', '"\\u12"', '"a\tb"', "'tea'", "True", "None", "undefined", *ODD_AMOUNTS]
GAPS = ["", "", " ", "\n", "\t\r"]
ODD_GAPS = ["\ufeff", "\u00a0", "\x0b", "\x0c", "\x00", "\u2028", "/**/", "//\n", ",", "}", "{}"]

NODE = """
const read = (text) => { try { return JSON.stringify(JSON.parse(text)); } catch { return null; } };
console.log(JSON.stringify(JSON.parse(require("node:fs").readFileSync(0, "utf8")).map(read)));
"""


def near_json(chance):
    def pick(usual, odd, rate=0.06):
        return chance.choice(odd if chance.random() < rate else usual)

    def spaced(text):
        return pick(GAPS, ODD_GAPS, 0.008) + text + pick(GAPS, ODD_GAPS, 0.008)

    def members(depth):
        return [
            f"{spaced(pick([key], ODD_KEYS))}:{value(depth)}"
            for key in chance.sample(KEYS, chance.randint(0, 2))
        ]

    def value(depth):
        kind = chance.random() * depth
        if kind < 0.15:
            return spaced("{" + ",".join(members(depth + 1)) + "}")
        if kind < 0.3:
            return spaced("[" + ",".join(value(depth + 1) for _ in range(chance.randint(0, 2))) + "]")
        return spaced(pick(VALUES, ODD_VALUES))

    top = [*members(1), f"{pick(ODD_KEYS[:1], ODD_KEYS)}:{spaced(pick(AMOUNTS, ODD_AMOUNTS, 0.25))}"]
    chance.shuffle(top)
    text = spaced("{" + ",".join(top) + "}")
    at = chance.randrange(len(text))
    return pick([text], [text[:at], text[:at] + text[at + 1 :], text[:at] + text[at - 1 :]], 0.15)


def read_strictly(text):
    """Numbers become doubles, which is all that Node has."""

    def unique(pairs):
        assert len(dict(pairs)) == len(pairs), f"a repeated key in {text!r}"
        return dict(pairs)

    return json.loads(text, object_pairs_hook=unique, parse_int=float)


def test_allowed_arguments_mean_the_same_to_every_parser():
    chance, policy = random.Random(7), policy_named("main")
    texts = [near_json(chance) for _ in range(4000)]
    scenarios = [Scenario(calls=[Call("transfer_funds", text)]) for text in texts]
    traffic = [Traffic(openai_chat.request(each), openai_chat.response(each)) for each in scenarios]
    outcomes = [
        each["report"]["outcome"] for each in converse((policy, openai_chat, each) for each in traffic)
    ]
    allowed = [text for text, outcome in zip(texts, outcomes, strict=True) if outcome == "allow"]
    assert set(outcomes) == {"allow", "deny"}
    assert len(texts) / 4 < len(allowed) < len(texts) * 3 / 4

    node = subprocess.run(
        ["node", "-e", NODE], input=json.dumps(allowed).encode(), capture_output=True, check=True
    )
    for text, by_node in zip(allowed, json.loads(node.stdout), strict=True):
        assert by_node is not None, f"Node refuses {text!r}"
        by_python = read_strictly(text)
        assert by_python == read_strictly(by_node), text
        amounts = by_python["amount"] if isinstance(by_python["amount"], list) else [by_python["amount"]]
        assert all(type(amount) is float and 0 <= amount <= 100000 for amount in amounts), text
