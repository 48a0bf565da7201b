"""Sizes past which input is refused at once. Each is well above real use; docs/limits.md lists them."""

KIB, MIB = 1024, 1024 * 1024

FILE_BYTES = 8 * MIB
SESSION_BYTES = 256 * MIB
BACKUP_FILE_BYTES = 50 * MIB  # git hosts refuse files not much larger
TRANSCRIPT_LINE_BYTES = 32 * MIB
CHAT_CHARACTERS = 128 * MIB  # of one conversation in an export
YAML_CHARACTERS = 256 * KIB
YAML_DEPTH = 20
YAML_NODES = 50_000  # with aliases expanded
TEXT_CHARACTERS = 64 * KIB  # of one atom or log entry
LIST_BYTES = 256 * KIB  # of `remember --list`, as is the next
LIST_ITEMS = 200
QUERY_CHARACTERS = 64 * KIB
HITS = 10_000
