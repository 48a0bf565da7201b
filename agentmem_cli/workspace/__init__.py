"""Files, their frontmatter, git and the access rule: what everything else stands on."""
