"""The fields that any table can give, and the names that people commonly give them."""

from typing import NamedTuple

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME


class Field(NamedTuple):
    label: str
    kind: str
    other_names: str = ""


FIELDS = {
    "timestamp": Field(
        "Time",
        TIME,
        "datetime created_at start_time started_at request_time request_created_at ts created "
        "time_utc timestamp_utc timestamp_ms date day usage_date time",
    ),
    "model": Field(
        "Model",
        TEXT,
        "model_name response_model request_model model_id model_version model_permaslug engine llm",
    ),
    "input_tokens": Field(
        "Input tokens",
        COUNT,
        "prompt_tokens context_tokens tokens_in tokens_input tokens_prompt in_tokens input_length "
        "input_token_count prompt_token_count request_tokens total_input_tokens input prompt",
    ),
    "output_tokens": Field(
        "Output tokens",
        COUNT,
        "completion_tokens generated_tokens tokens_generated tokens_out tokens_output out_tokens "
        "tokens_completion output_length output_token_count response_tokens total_output_tokens "
        "output completion",
    ),
    "cache_read_tokens": Field(
        "Cache read tokens",
        COUNT,
        "cached_tokens cache_read_input_tokens cached_input_tokens input_cached_tokens cache_read "
        "tokens_cached prompt_cache_read_tokens prompt_cache_hit_tokens cache_hit_tokens "
        "cached_prompt_tokens cache_reads cached",
    ),
    "cache_write_tokens": Field(
        "Cache write tokens",
        COUNT,
        "cache_creation_input_tokens cache_creation_tokens cache_write_input_tokens cache_write "
        "prompt_cache_write_tokens cache_write_5m_tokens cache_writes input_w_cache_write",
    ),
    "reported_cost": Field(
        "Cost",
        NUMBER,
        "cost cost_usd total_cost total_cost_usd spend spend_usd usd amount_usd cost_total "
        "response_cost cost_eur cost_gbp cost_pkr",
    ),
    "request_id": Field("Request id", TEXT, "req_id generation_id response_id id"),
    "time_of_day": Field("Time of day, beside a date", TEXT),
    "uncached_tokens": Field(
        "Uncached input tokens",
        COUNT,
        "uncached_input_tokens input_uncached_tokens input_w_o_cache_write",
    ),
    "cache_write_long_tokens": Field("Long-lifetime write tokens", COUNT, "cache_write_1h_tokens"),
    "reasoning_tokens": Field("Reasoning tokens, within output", COUNT, "tokens_reasoning"),
    "total_tokens": Field("Total tokens", COUNT, "tokens token_count"),
    "max_output_tokens": Field("Maximum output", COUNT, "max_tokens max_completion_tokens"),
    "requests": Field(
        "Requests in the row",
        COUNT,
        "request_count num_requests api_requests calls num_model_requests",
    ),
    "currency": Field("Currency", TEXT),
    "provider": Field("Provider", TEXT, "provider_name vendor"),
    "service_tier": Field("Service tier", TEXT),
    "region": Field("Region", TEXT, "inference_geo"),
    "key_id": Field("Key", TEXT, "api_key_id api_key_name key_name key"),
    "project_id": Field("Project", TEXT, "project project_name workspace workspace_id"),
    "user_id": Field("User", TEXT, "user end_user username user_email"),
    "conversation_id": Field("Conversation", TEXT, "session_id conversation session chat_id"),
    "thread_id": Field("Thread in the conversation", TEXT, "agent_id"),
    "client": Field("Client", TEXT, "user_agent app application"),
    "status": Field("Status", TEXT, "status_code http_status response_status"),
    "error": Field("Error", TEXT, "error_message error_type"),
    "streamed": Field("Streamed", FLAG, "stream streaming is_stream"),
    "total_ms": Field("Total time, ms", NUMBER, "latency_ms duration_ms response_time_ms delay_ms"),
    "ttft_ms": Field("Time to first token, ms", NUMBER, "time_to_first_token_ms"),
    "is_byok": Field("Own provider key", FLAG, "byok"),
    "web_searches": Field("Web searches", COUNT, "web_search_requests"),
    "metadata": Field("Tags, as JSON", JSON, "tags"),
}
# A table is a log once it has one of these.
MEASURES = ("input_tokens", "uncached_tokens", "output_tokens", "total_tokens", "reported_cost")
MAIN_FIELDS = tuple(FIELDS)[:8]
TAG = "tag."
