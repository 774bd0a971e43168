"""A ChatBot for a live room. Set MESHAGENT_ROOM and MESHAGENT_TOKEN, then run this file."""

import asyncio
import datetime

from meshagent.tools import Toolkit, tool

from meshagent_tool_adapter import (
    ChatBot,
    OpenAIResponsesAdapter,
)


@tool(name="clock", description="Tells the date and time.")
async def clock():
    return {"now": datetime.datetime.now(datetime.UTC)}


async def main():
    bot = ChatBot(
        llm_adapter=OpenAIResponsesAdapter(),
        toolkits=[Toolkit(name="time", tools=[clock])],
    )
    await bot.run()


if __name__ == "__main__":
    asyncio.run(main())
