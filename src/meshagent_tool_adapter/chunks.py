"""The names that MeshAgent's manual uses for its `*Content` classes."""

from meshagent.api import messaging

EmptyChunk = messaging.EmptyContent
ErrorChunk = messaging.ErrorContent
FileChunk = messaging.FileContent
JsonChunk = messaging.JsonContent
LinkChunk = messaging.LinkContent
RawOutputsChunk = messaging.RawOutputsContent
TextChunk = messaging.TextContent
