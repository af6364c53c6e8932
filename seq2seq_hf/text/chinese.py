"""Conversion between the two Chinese scripts."""

from functools import cache

import regex
from opencc import OpenCC

HAN = regex.compile(r"\p{Han}")
_NARROW_PUNCTUATION = regex.compile(r"(?<=\p{Han}) ?([,?!;:]|\.(?![.A-Za-z0-9])) ?")
_FULL_WIDTH = dict(zip(",?!;:.", "，？！；：。", strict=True))
# Shapes that old editions use and OpenCC leaves alone, each followed by today's.
_VARIANT_PAIRS = """
疎疏 踈疏 沈沉 隠隐 簷檐 鴈雁 鶑莺 鸎莺 頼赖 髪发 徧遍 慙惭 粧妆 浄净 鬰郁 劒剑 鬭斗 鬬斗 蘂蕊 媿愧 猨猿
僊仙 臯皋 巵卮 嬾懒 櫂棹 賸剩 珮佩 髙高 煖暖 鼇鳌 馿驴 牋笺 罇樽 隣邻 妬妒 閙闹 歛敛 斾旆 隄堤 堦阶 椀碗
盌碗 寛宽 覩睹 餠饼 懃勤 慇殷 鑪炉 鉏锄 鱠脍 怱匆 悤匆 彊强 撚捻 懽欢 驩欢 筯箸 毬球 檝楫 鳯凤 缾瓶 畧略
廻回 髣仿 虀齑 袴裤 鏁锁 邉边 犂犁 斲斫 燄焰 蹔暂 拏拿 穉稚 峩峨 遯遁 飜翻 繙翻 暎映 栢柏 笻筇 麤粗 磵涧
欵款 俛俯 潄漱 逈迥 珪圭 桮杯 悞误 嶮险 竝并 羮羹 秖只 秪只 朶朵 幙幕 秔粳 壻婿 鎔熔 歳岁 蔕蒂 旛幡 醆盏
碁棋 蒨茜 揺摇 嚬颦 顇悴 顦憔 竚伫 覊羁 緜绵 牓榜 呌叫 鼈鳖 薫熏 蜺霓 蘗檗 荅答 蕚萼 讌宴 槩概 邨村 諠喧
槃盘 褭袅 颺扬 祐佑 翫玩
"""
_VARIANTS = {ord(pair[0]): pair[1] for pair in _VARIANT_PAIRS.split()}
_IN_NAMES = "昇陞甯甦邨堃犇喆淼迺祕脩勣澂龢仝"  # Traditional shapes that Simplified text keeps in names
_MAINLAND_QUOTES = str.maketrans("「」『』", "“”‘’")


def to_simplified(text: str) -> str:
    """Return `text` in Simplified characters. Text that is Simplified already is unchanged."""
    if _converter("t2s").convert(text) == text:
        return text
    # Taiwan's table also knows 看著 -> 看着, but it would spoil Simplified text (显著 -> 显着).
    return _converter("tw2s").convert(text)


def to_traditional(text: str) -> str:
    """Return `text`, taken to be Simplified, in Traditional characters: 云 becomes 雲 unless its phrase says not."""
    return _converter("s2t").convert(text)


def is_traditional(text: str) -> bool:
    """Whether more of `text` is found only in the Traditional script than only in the Simplified."""
    return compare_scripts(text) > 0


def compare_scripts(text: str) -> int:
    """Return the count of Traditional-only characters minus that of Simplified-only ones."""
    return sum(map(_script_of, text))


def as_traditional(text: str) -> str:
    """Return `text`, in either script, in Traditional characters. Traditional text keeps its 云 and 里."""
    return text if is_traditional(text) else to_traditional(text)


def retyped(text: str, was_traditional: bool, traditional: bool) -> str:
    """A user's verse in one script. If it was in that already, only a stray character of the other changes."""
    convert = _converter("s2t" if traditional else "t2s").convert  # no variant is mended: 沈 may be a surname
    if was_traditional != traditional:
        return convert(text)
    return "".join(convert(one) if _script_of(one) == (-1 if traditional else 1) else one for one in text)


def in_todays_shapes(text: str) -> str:
    return text.translate(_VARIANTS)


def each_simplified(characters: str) -> str:
    """Each character in Simplified, taken on its own."""
    return _converter("t2s").convert(" ".join(in_todays_shapes(characters)))[::2]


def verse_in_simplified(text: str) -> str:
    """Classical text in Simplified: old variants take today's shapes, and Taiwan's usage plays no part."""
    return _converter("t2s").convert(in_todays_shapes(text))


def in_script(text: str, script: str) -> str:
    """`text` in the `simplified` or `traditional` script, with full-width punctuation."""
    simplified = to_simplified(text)
    if script == "simplified":
        return widen_punctuation(simplified).translate(_MAINLAND_QUOTES)
    return widen_punctuation(to_traditional(simplified))


def widen_punctuation(text: str) -> str:
    return _NARROW_PUNCTUATION.sub(lambda match: _FULL_WIDTH[match[1]], text)


@cache
def _script_of(character: str) -> int:
    """1 for Traditional only, -1 for Simplified only. 乾 and 后 convert, yet each script's standard set has them."""
    if character in _IN_NAMES:
        return 0
    if _converter("t2s").convert(character) != character and not character.encode("gb2312", "ignore"):
        return 1
    return -(to_traditional(character) != character and not character.encode("big5", "ignore"))


@cache
def _converter(table: str) -> OpenCC:
    return OpenCC(table)
