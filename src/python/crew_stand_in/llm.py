"""Models: CrewAI's LLM and its subclasses, and LangChain's by their attributes."""

from __future__ import annotations

import json
from typing import Any

from .channel import Message
from .errors import CrewError, Lacking, place
from .run import MODEL_CALL, refuse, run
from .schemas import from_json, is_model_class, schema_of, to_json
from .settings import Settings, as_data, refuse_overriding
from .threads import finish, in_thread

HIDDEN_KEY = "[key]"  # What a sandboxed project sees in place of the operator's.
SCHEMA_TRIES = 4
MODEL_VARIABLES = ("OPENAI_MODEL", "MODEL", "OPENAI_MODEL_NAME", "MODEL_NAME")

# A word of the class's name, and the provider that it stands for. The first that fits counts.
LANGCHAIN_PROVIDERS = {
    "Azure": "azure",
    "OpenAI": "openai",
    "Anthropic": "anthropic",
    "Google": "gemini",
    "Groq": "groq",
    "Mistral": "mistral",
    "DeepSeek": "deepseek",
    "Ollama": "ollama",
}
# Our name for a setting, and the attributes that may hold it.
LANGCHAIN_SETTINGS = {
    "model": "deployment_name model_name model",
    "base_url": "azure_endpoint openai_api_base anthropic_api_url groq_api_base api_base base_url",
    "api_key": "openai_api_key anthropic_api_key google_api_key groq_api_key mistral_api_key "
    "api_key",
    "api_version": "openai_api_version",
    "temperature": "temperature",
    "max_tokens": "max_tokens max_output_tokens num_predict",
    "top_p": "top_p",
    "seed": "seed",
    "stop": "stop stop_sequences",
    "frequency_penalty": "frequency_penalty",
    "presence_penalty": "presence_penalty",
    "logit_bias": "logit_bias",
    "reasoning_effort": "reasoning_effort",
    "default_headers": "default_headers",
    "top_k": "top_k",  # crew warns of these, as it does with an LLM.
    "num_ctx": "num_ctx",
    "extra_body": "extra_body",
}


class Structured(str):
    """JSON text that also reads as the object in it: CrewAI has returned each."""

    value: Any

    def __getattribute__(self, name: str) -> Any:
        own = super().__getattribute__("__dict__")
        if not name.startswith("__") and hasattr(own.get("value"), name):
            return getattr(own["value"], name)
        return super().__getattribute__(name)


class UsualModel(str):
    """The name of the model that nobody has chosen in code. crew finds that route by itself."""


def usual_model() -> UsualModel:
    scopes = (run.changed_variables(), run.variables)
    named = (
        values.get(name) for values in scopes for name in (*MODEL_VARIABLES, "ANTHROPIC_MODEL")
    )
    return UsualModel(run.operators_model or next(filter(None, named), run.default_model))


class LLM(Settings):
    DEFAULTS = dict.fromkeys(
        "model base_url api_base api_key temperature top_p max_tokens max_completion_tokens seed "
        "stop reasoning_effort response_format stream timeout".split()
    )

    def __init__(self, model: str | None = None, **given: Any) -> None:
        super().__init__(**given | ({"model": model} if model else {}))

    def call(
        self,
        messages: str | list[Message],
        tools: Any = None,
        *_: Any,
        response_model: Any = None,
        **__: Any,
    ) -> Any:
        if tools:
            refuse(Lacking("LLM.call() with tools"))
        said = plain_messages(messages)
        model = response_model or output_class(self)
        with run.work():
            answer = complete_as(self, said, model) if model else complete(self, said)
        run.note_result(str(answer), MODEL_CALL)
        return vars(answer)["value"] if response_model else answer

    async def acall(self, *args: Any, **kwargs: Any) -> Any:
        return await in_thread(self.call, *args, **kwargs)

    def supports_function_calling(self) -> bool:
        return True

    def supports_stop_words(self) -> bool:
        return True


def create_llm(llm_value: Any = None) -> LLM:
    if llm_value is None or isinstance(llm_value, str):
        return LLM(llm_value or usual_model())
    return llm_value if isinstance(llm_value, LLM) else LLM(**settings_of(llm_value))


def output_class(llm: Any) -> Any:
    model = getattr(llm, "response_format", None) if isinstance(llm, LLM) else None
    return model if is_model_class(model) else None


def plain_messages(messages: str | list[Message]) -> list[Message]:
    if isinstance(messages, str):
        return [{"role": "user", "content": messages}]
    for message in messages:
        if message.get("role") not in ("system", "developer", "user", "assistant"):
            refuse(Lacking(f"a message with the role {message.get('role')!r}"))
    return [{"role": m["role"], "content": text_of(m.get("content") or "")} for m in messages]


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    if not all(isinstance(part, dict) and "text" in part for part in content):
        refuse(Lacking("a message with anything but text"))
    return "\n".join(part["text"] for part in content)


def complete(llm: LLM, messages: list[Message], schema: Message | None = None) -> str:
    settings = settings_of(llm)
    key = run.checkpoint_key([settings | {"api_key": None}, messages])
    variables = run.changed_variables() or None
    route = {"llm": settings or None, "$place": place(), "$variables": variables}
    reply = run.ask("complete", route=route, messages=messages, schema=schema, key=key)
    return str(reply["text"])


def complete_as(llm: LLM, messages: list[Message], model: Any) -> Structured:
    request = "Reply with nothing but JSON that is valid under this JSON Schema:\n"
    schema = schema_of(model)
    messages = [{"role": "system", "content": request + json.dumps(schema)}, *messages]
    for _ in range(SCHEMA_TRIES):
        text = complete(llm, messages, schema)
        answer = Structured(text[text.find("{") : text.rfind("}") + 1])
        try:
            answer.value = from_json(model, answer)
        except ValueError as error:
            flaw = str(error)
        else:
            return answer
        messages.append({"role": "assistant", "content": text})
        messages.append({"role": "user", "content": f"That does not meet the schema: {flaw}"})
    raise CrewError(
        f"after {SCHEMA_TRIES} tries the answer does not meet its schema: {flaw}", "task"
    )


# ---- A model that makes its own requests ----


def provider_of_class(llm: Any) -> str:
    classes = " ".join(kind.__name__ for kind in type(llm).__mro__)
    return next((name for word, name in LANGCHAIN_PROVIDERS.items() if word in classes), "")


def makes_own_requests(llm: Any) -> bool:
    """A subclass with its own call(), or LangChain's model of a provider that crew lacks."""
    if isinstance(llm, LLM):
        return type(llm).call is not LLM.call
    return hasattr(llm, "invoke") and not provider_of_class(llm)


def answer_with(llm: Any, request: Message) -> str:
    """From Chat Completions and back. crew has put the tools into words."""
    messages = plain_messages(request["messages"])
    if isinstance(llm, LLM):
        answer = finish(llm.call(messages))
    else:
        reply = llm.invoke(messages)
        answer = text_of(getattr(reply, "content", reply))
    if is_model_class(type(answer)):
        answer = to_json(answer)
    if not isinstance(answer, str):
        raise CrewError(f"{type(llm).__name__}.call() gave a {type(answer).__name__}, not text")
    choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
    return json.dumps({"choices": [choice]})


# ---- Describing a model to crew ----


def is_set(value: Any) -> bool:
    """LangChain has objects that stand for "not given", and those are no data."""
    return value not in (None, "", [], {}) and not (isinstance(value, dict) and "python" in value)


def langchain_settings(llm: Any) -> Message:
    more = getattr(llm, "model_kwargs", None)
    settings: Message = as_data(more) if isinstance(more, dict) else {}
    for ours, theirs in LANGCHAIN_SETTINGS.items():
        values = (as_data(getattr(llm, name, None)) for name in theirs.split())
        if found := list(filter(is_set, values)):
            settings[ours] = found[0]
    provider = provider_of_class(llm)
    if "model" not in settings or not provider:
        refuse(Lacking(f"a model of the class {type(llm).__name__}"))
    model = str(settings["model"]).removeprefix("models/").removeprefix(f"{provider}/")
    return settings | {"model": f"{provider}/{model}"}


def is_operators_url(url: Any) -> bool:
    """Such a URL is left for crew to find, which then sends the operator's key with it."""
    usual = [run.variables.get(name) for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE")]
    return url in (*usual, "https://api.openai.com/v1", "https://api.anthropic.com")


def without_usual_model(settings: Message) -> Message:
    return {name: value for name, value in settings.items() if not isinstance(value, UsualModel)}


def settings_of(llm: Any) -> Message:
    if isinstance(llm, (str, dict)):
        return without_usual_model({"model": llm} if isinstance(llm, str) else llm)
    if isinstance(llm, LLM):
        settings: Message = without_usual_model(as_data(llm.chosen()))
    else:
        settings = langchain_settings(llm)
    if output_class(llm):
        del settings["response_format"]
    if settings.get("api_key") in (HIDDEN_KEY, ""):
        del settings["api_key"]
    provider, slash, _ = str(settings.get("model")).partition("/")
    if not slash or provider in ("openai", "anthropic"):
        for name in ("base_url", "api_base"):
            if name in settings and is_operators_url(settings[name]):
                del settings[name]
    return settings


def describe_llm(llm: Any) -> Message | None:
    """For requests that crew makes. None is the usual model."""
    if isinstance(llm, LLM):
        refuse_overriding(llm, LLM, "call")
    return settings_of(llm) or None
