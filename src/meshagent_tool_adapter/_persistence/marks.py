"""Our two keys in the metadata of a stored message that ends a call.

`CONVERTED_IN` holds a conversation's id. It says that the message has what the model got, which is
not to be converted again, and under which id the whole texts were stored.

`SENT` holds an object, with any of these fields:

- "text": what the model got, if MeshAgent cannot store the result as it was;
- "failed": true for a patch that failed;
- "placeholders": those that the check on writes has learnt since the last such message;
- "untouched": true if secrets were being hidden, and nothing in this output was replaced.

`migration.py` reads what earlier releases stored in the place of "placeholders".
"""

from collections.abc import Callable

from meshagent.agents.messages import AgentMessage, AgentToolCallEnded

from .._conversation.turn import current_turn

CONVERTED_IN = "meshagent_tool_adapter.converted_in"
SENT = "meshagent_tool_adapter.sent"


def marking(publish: Callable[[AgentMessage], None]) -> Callable[[AgentMessage], None]:
    """Wraps a publisher, to add the marks of the event that MeshAgent has made this message of."""

    def callback(message: AgentMessage) -> None:
        turn = current_turn.get()
        if turn and turn.marks and isinstance(message, AgentToolCallEnded):
            message = message.model_copy(update={"metadata": message.metadata | turn.marks})
        publish(message)

    return callback
