"""Everyday words that Moonshine hears well. None sounds like another, or has a second spelling."""

WORDS = """
airport animal apple army autumn baby balance basket battle bottle bridge brother building business button camera
captain castle chapter children church circle city coffee college corner country daughter dinner doctor dragon eleven
engine evening family famous father festival finger football forest fortune friendly future garden gentle giant golden
happy heavy history holiday hospital hotel hundred island journey kitchen language letter library machine magic market
memory message middle million minute money morning mountain museum music nature number ocean office orange painting
paper people piano picture planet pocket police question quickly radio river school science secret seven shadow
simple sister soldier special spring square station story student sugar summer system table teacher tennis thousand
today tomorrow traffic travel twenty uncle valley village water welcome window winter yellow
""".split()  # noqa: SIM905
