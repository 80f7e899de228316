"""What a well-behaved route sends in each dialect, and what a strict one would refuse."""

import json

PATHS = {"/chat/completions": "openai", "/messages": "anthropic", "/responses": "responses"}


def dialect_of(path):
    return next((name for end, name in PATHS.items() if path.split("?")[0].endswith(end)), None)


def pieces(text):
    return [text[i : i + 5] for i in range(0, len(text), 5)] if len(text) < 999 else [text]


def events(*items):
    return {"sse": [f"event: {item['type']}\ndata: {json.dumps(item)}" for item in items]}


def chat(text, calls, stream, cut):
    calls = [
        {"id": id_, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        for id_, name, args in calls
    ]
    finish = "length" if cut else "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
    usage["prompt_tokens_details"] = {"cached_tokens": 3}
    if not stream:
        message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return {"json": {"object": "chat.completion", "choices": [choice], "usage": usage}}
    deltas = [{"content": piece} for piece in pieces(text or "")]
    for index, call in enumerate(calls):
        start = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
        deltas.append({"tool_calls": [start]})
        for piece in pieces(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    chunks.append({"choices": [], "usage": usage})
    return {"sse": [f"data: {json.dumps(chunk)}" for chunk in chunks] + ["data: [DONE]"]}


def anthropic(text, calls, stream, cut):
    blocks = [{"type": "text", "text": text}] if text else []
    blocks += [{"type": "tool_use", "id": i, "name": n, "input": args} for i, n, args in calls]
    stop = "max_tokens" if cut else "tool_use" if calls else "end_turn"
    usage = {"input_tokens": 6, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 3}
    if not stream:
        usage["output_tokens"] = 7
        return {"json": {"type": "message", "content": blocks, "stop_reason": stop, "usage": usage}}
    items = [
        {"type": "message_start", "message": {"content": [], "usage": usage}},
        {"type": "ping"},
    ]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start = {**block, "text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
        else:
            start, whole = {**block, "input": {}}, json.dumps(block["input"])
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(whole)]
        items.append({"type": "content_block_start", "index": index, "content_block": start})
        items += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        items.append({"type": "content_block_stop", "index": index})
    ending = {
        "type": "message_delta",
        "delta": {"stop_reason": stop},
        "usage": {"output_tokens": 7},
    }
    return events(*items, ending, {"type": "message_stop"})


def responses(text, calls, stream, cut):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    output = [message] if text else []
    for id_, name, args in calls:
        call = {"id": f"fc_{id_}", "call_id": id_, "name": name, "arguments": json.dumps(args)}
        output.append({"type": "function_call", **call})
    usage = {"input_tokens": 11, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 3}}
    status = "incomplete" if cut else "completed"
    body = {"object": "response", "status": status, "error": None, "output": output, "usage": usage}
    body["incomplete_details"] = {"reason": "max_output_tokens"} if cut else None
    if not stream:
        return {"json": body}
    items = [{"type": "response.created", "response": {"status": "in_progress", "error": None}}]
    for index, item in enumerate(output):
        spoken = item["type"] == "message"
        start = {**item, "content": []} if spoken else {**item, "arguments": ""}
        kind = "response.output_text.delta" if spoken else "response.function_call_arguments.delta"
        items.append({"type": "response.output_item.added", "output_index": index, "item": start})
        for piece in pieces(text if spoken else item["arguments"]):
            items.append({"type": kind, "output_index": index, "delta": piece})
        items.append({"type": "response.output_item.done", "output_index": index, "item": item})
    return events(*items, {"type": f"response.{status}", "response": body})


def expand(reply, serial, request):
    """A `say` or `call` reply, in the request's dialect, streamed if it asked."""
    calls = [
        (f"call_{serial}_{i}", call["name"], call.get("arguments", {}))
        for i, call in enumerate(reply.get("call", []))
    ]
    speak = {"openai": chat, "anthropic": anthropic, "responses": responses}[request.dialect]
    return speak(reply.get("say"), calls, request.json.get("stream"), reply.get("cut"))


def steps(dialect, body):
    """A request's conversation in no dialect: (role, text), ("call", id, arguments) and
    ("result", id, text)."""
    if system := body.get("system") or body.get("instructions"):
        yield ("system", system)
    for item in body["input" if dialect == "responses" else "messages"]:
        content = item.get("content")
        if item.get("role") == "tool":
            yield ("result", item["tool_call_id"], content)
            continue
        if isinstance(content, str) and (content or not item.get("tool_calls")):
            yield (item["role"], content)
        for call in item.get("tool_calls", []):
            yield ("call", call["id"], json.loads(call["function"]["arguments"]))
        for block in content if isinstance(content, list) and "role" in item else [item]:
            kind = block.get("type")
            if kind in ("text", "input_text", "output_text"):
                yield (item["role"], block["text"])
            elif kind == "tool_use":
                yield ("call", block["id"], block["input"])
            elif kind == "function_call":
                yield ("call", block["call_id"], json.loads(block["arguments"]))
            elif kind == "tool_result":
                yield ("result", block["tool_use_id"], block["content"])
            elif kind == "function_call_output":
                yield ("result", block["call_id"], block["output"])


def wire_fault(request):
    """What a strict route would refuse in this request, whatever the test is about."""
    try:
        json.dumps(request.json, ensure_ascii=False).encode("utf-8")
        conversation = request.steps
    except (ValueError, KeyError, TypeError) as error:
        return f"is malformed: {error!r}"
    if request.json.get("tools") == [] or "stream" not in request.json:
        return "has an empty list of tools, or does not say whether to stream"
    seen, unanswered = set(), []
    for kind, *rest in conversation:
        if kind == "call":
            if not rest[0] or rest[0] in seen or not isinstance(rest[1], dict):
                return "has a call with a bad id or arguments"
            seen.add(rest[0])
            unanswered.append(rest[0])
        elif not rest[-1].strip():
            return f"has an empty {kind} text"
        elif kind == "result":
            if rest[0] not in unanswered:
                return "has a result that answers no call"
            unanswered.remove(rest[0])
        elif unanswered and kind != "assistant":
            break
    return "leaves a call unanswered" if unanswered else None
