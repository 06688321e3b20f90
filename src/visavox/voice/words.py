"""The words of phrases."""

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

# Everyday words that Moonshine hears well. None sounds like another, or has a second spelling.
WORDS = """
animal apple army baby building business camera captain castle chapter children circle city college country dinner
doctor engine evening family famous father festival finger football fortune gentle giant happy heavy history hospital
hotel island journey kitchen language letter magic memory message middle money mountain museum music nature number
office painting people piano picture question quickly radio river school secret shadow simple sister special square
station story student summer system table teacher tennis today traffic travel uncle village water welcome winter
yellow
""".split()  # noqa: SIM905
