"""Prompts and request bodies for the tests, and a token count that is not the analyser's."""

import json
from operator import eq, ge

import toktok

from cachemeter import analyze

MARK = {"cache_control": {"type": "ephemeral"}}
TIMES = ["2027-03-05T09:00:12Z", "2027-03-05T09:04:47Z", "2027-03-06T11:15:03Z"]
NO_REWRITE_HELPS = {"prefix_below_minimum", "images_changed"}
CLAUDE = "claude-sonnet-4-6"


def rules(count, topic="parcel"):
    return "\n".join(
        f"Rule {n} says that each {topic} is weighed, labelled and sent on without delay."
        for n in range(count)
    )


SHORT, LONG = rules(6), rules(120)


def tokens(text, encoding="o200k_base"):
    return toktok.batch_count([text], encoding)[0]


def ids(analysis):
    return [finding.id for finding in analysis.findings]


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, description="Looks a thing up.", properties=("query", "limit")):
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in properties}}
    return {"name": name, "description": description, "input_schema": schema}


def turns(count, start=0):
    """A conversation from turn `start` up to a user's turn `count`."""
    return [
        {"role": ("user", "assistant")[n % 2], "content": rules(3, f"box of kind {n}")}
        for n in range(start, count)
    ]


def claude(system, messages="Where is it?", **more):
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    return {"model": CLAUDE, "max_tokens": 100, "system": system, "messages": messages, **more}


def chat(system, messages, model="gpt-4o", **more):
    return {"model": model, "messages": [{"role": "system", "content": system}, *messages], **more}


def in_every_format(system, question, tools=()):
    """One request as each provider would take it, with the path of its system text."""
    user = {"role": "user", "content": question}
    specs = [{"name": t["name"], "parameters": t["input_schema"]} for t in tools]
    return {
        "anthropic": (
            claude([text(system, **MARK)], question, tools=list(tools)),
            "system[0].text",
        ),
        "openai-chat": (
            chat(system, [user], tools=[{"type": "function", "function": s} for s in specs]),
            "messages[0].content",
        ),
        "openai-responses": (
            {
                "model": "gpt-5.6",
                "instructions": system,
                "input": question,
                "tools": [{"type": "function", **spec} for spec in specs],
            },
            "instructions",
        ),
        "gemini": (
            {
                "contents": [{"role": "user", "parts": [{"text": question}]}],
                "systemInstruction": {"parts": [{"text": system}]},
                "tools": [{"functionDeclarations": specs}],
            },
            "systemInstruction.parts[0].text",
        ),
        "bedrock-converse": (
            {
                "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
                "system": [{"text": system}, {"cachePoint": {"type": "default"}}],
                "messages": [{"role": "user", "content": [{"text": question}]}],
                "toolConfig": {"tools": [{"toolSpec": spec} for spec in specs]},
            },
            "system[0].text",
        ),
    }


def proven(exactly=True, **arguments):
    """The analysis, once its sums hold and its rewrite has been found to have nothing left."""
    analysis = analyze(**arguments)
    result = json.loads(json.dumps(analysis.to_dict()))
    wasted = sum(finding["wastedTokensPerRequest"] for finding in result["findings"])
    figures = result["prompt"]
    assert wasted == result["summary"]["wastedTokensPerRequest"] == figures["recoverableTokens"]
    assert figures["cachedTokens"] + wasted == figures["potentialCachedTokens"]
    assert figures["potentialCachedTokens"] <= figures["totalTokens"]
    inputs = ("prompt", "messages", "variants", "requests")
    rest = {name: value for name, value in arguments.items() if name not in inputs}
    again = analyze(**{k: v for k, v in result["rewrite"].items() if k in inputs}, **rest)
    assert set(ids(again)) <= set(ids(analysis)) & NO_REWRITE_HELPS
    if "provider_tokens" not in arguments:
        # A fresh look may take a moved value for a constant. The analysis knows better.
        assert (eq if exactly else ge)(again.now.cached, result["rewrite"]["cachedTokens"])
        assert again.now.cached >= figures["potentialCachedTokens"]
    return analysis
