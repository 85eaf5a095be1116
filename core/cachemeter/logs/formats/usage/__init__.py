"""Providers' usage objects, each mapped once for every format that embeds one."""
