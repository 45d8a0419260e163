// Runs the conformance cases through jco. The lines in and out are those of guest/engine/examples/native.rs.
import { hooks } from "./dist/toolrail.js";

const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];

function converse(exchange, { request, response, chunks }) {
  const result = { report: null, steps: [] };
  function take(phase, { emit: bytes, next }) {
    const emit = decoder.decode(bytes);
    if (next.tag !== "done") {
      result.steps.push({ phase, emit });
      return null;
    }
    const { action, report } = next.val;
    const details = {
      forward: {},
      replace: { body: action.val },
      respond: { status: action.val?.status, body: action.val?.body },
    };
    result.report = JSON.parse(report);
    result.steps.push({ phase, emit, action: action.tag, ...details[action.tag] });
    return action.tag;
  }
  if (take("request", exchange.preCall(encoder.encode(request))) !== "respond") {
    if (typeof response === "string") take("response", exchange.postCall(encoder.encode(response)));
    chunks?.some((chunk, index) =>
      take("response", exchange.postCallChunk(encoder.encode(chunk), index === chunks.length - 1)),
    );
  }
  return result;
}

const guards = new Map();

/** Cases share a few policies, and loading one takes longer than a case. */
function guardFor(policy, lists) {
  const key = JSON.stringify([policy, lists]);
  if (!guards.has(key)) {
    const sources = Object.entries(lists).map(([name, text]) => ({ name, text }));
    guards.set(key, hooks.Guard.load({ name: "policy.yaml", text: policy }, sources));
  }
  return guards.get(key);
}

function run({ policy, lists = {}, dialect, live, principal, claims, ...bodies }) {
  let guard;
  try {
    guard = guardFor(policy, lists);
  } catch (error) {
    // A WIT error has a payload, and a trap has none.
    if (error.payload === undefined) throw error;
    return { error: error.payload };
  }
  const context = { dialect, requestId: "case", nowMs: 0n, services: [], live, explain: false };
  const exchange = guard.begin({ ...context, principal, claims: claims && JSON.stringify(claims) });
  const result = converse(exchange, bodies);
  exchange[Symbol.dispose]();
  return result;
}

// Only a line feed ends a line: JSON may hold U+2028 as it is.
let unread = "";
for await (const piece of process.stdin.setEncoding("utf8")) {
  const lines = (unread + piece).split("\n");
  unread = lines.pop();
  for (const line of lines) console.log(JSON.stringify(run(JSON.parse(line))));
}
