"""The package's one logger."""

import logging

logger = logging.getLogger("meshagent_tool_adapter")
