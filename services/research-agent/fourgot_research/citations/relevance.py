async def addresses(text, question, models):
    return True
