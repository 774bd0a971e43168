"""Tables: finding one in a value or a text, reading its numbers, and describing it.

`from_json` and `from_text` give a `Table` of cells as they were written. `reading.read` turns that
into numbers, and sets summaries aside. The description in a cut and the tables of a query are
both made from that one `Reading`. Queries run in a child process, so nothing here may import
MeshAgent.
"""
