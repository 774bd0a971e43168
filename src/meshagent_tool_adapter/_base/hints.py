"""Hints say what kind a text is. Most are the extension that the text has as a file."""

WEB_PAGE = "web page"  # a page's Markdown
CODE_FILES = frozenset(
    "c cc cjs cpp cs cxx dart ex exs go groovy h hpp hs java javascript js jsx kt kts lua m mjs "
    "php pl pm py pyi python rb rs ruby rust scala svelte swift tf ts tsx typescript vue "
    "zig".split()
)
