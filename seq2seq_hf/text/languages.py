"""What a language code stands for."""

import re

from babel import Locale
from babel.core import get_global

EXAMPLES = {
    "en": [
        "Where is the station?",
        "My brother bought a red car last week.",
        "If it rains tomorrow, we will stay at home.",
        "I lost my keys. Can you help me?",
        "The museum has 350 paintings.",
    ],
    "fr": [
        "Où est la gare ?",
        "Mon frère a acheté une voiture rouge la semaine dernière.",
        "C'est le meilleur livre que j'aie jamais lu.",
        "Ma mère travaille dans un hôpital.",
        "Ce livre coûte 25 euros.",
    ],
    "de": [
        "Wo ist der Bahnhof?",
        "Mein Bruder hat letzte Woche ein rotes Auto gekauft.",
        "Ich weiß nicht, warum er nicht gekommen ist.",
        "Die Kinder spielen im Garten.",
        "Dieses Buch kostet 25 Euro.",
    ],
    "zh": [
        "车站在哪里？",
        "我哥哥上周买了一辆红色的车。",
        "如果明天下雨，我们就待在家里。",
        "我的钥匙丢了。你能帮我吗？",
        "我妈妈在医院工作。",
    ],
}
"""Sentences for cards and the demo."""


def language_name(code: str) -> str:
    """In English; a code that is no known language stands for itself."""
    return Locale("en").languages.get(code, code)


def base_language(code: str) -> str:
    """`pt` for `pt-BR`, and `zh` for `cmn`."""
    base = re.split("[-_]", code.lower())[0]
    return get_global("language_aliases").get(base, base).split("_")[0]


def script_of(code: str) -> str | None:
    """The ISO 15924 script in which a language is usually written."""
    likely = get_global("likely_subtags").get(base_language(code))
    return likely.split("_")[1] if likely else None
