"""The Chinese names of common pigments, found in the names that libraries give them."""

import re
from collections.abc import Iterable

from ..framework.messages import in_chinese
from ..framework.names import meaning
from ..vector.legend import Legend

SPELLINGS = {
    # Blues
    "石青": "azurite",
    "青金石": "lapis lazuli|lazurite",
    "群青": "ultramarine|ultramarine blue",
    "群青灰": "ultramarine ash|ultramarine ashes",
    "靛蓝": "indigo",
    "普鲁士蓝": "prussian blue",
    "钴蓝": "cobalt blue",
    "钴天蓝": "cobalt cerulean blue",
    "花绀青": "smalt",
    "埃及蓝": "egyptian blue",
    "汉蓝": "han blue",
    "酞菁蓝": "phthalo blue|phthalocyanine blue",
    "蓝铁矿": "vivianite",
    # Greens
    "石绿": "malachite",
    "氯铜矿": "atacamite",
    "铜绿": "verdigris",
    "绿土": "green earth|terre verte",
    "绿鳞石": "celadonite",
    "巴黎绿": "emerald green|paris green",
    "水合氧化铬绿": "viridian",
    "氧化铬绿": "chrome oxide green|chromium oxide green",
    "钴绿": "cobalt green",
    "酞菁绿": "phthalo green|phthalocyanine green",
    # Reds and violets
    "朱砂": "cinnabar",
    "银朱": "vermilion|vermillion",
    "铅丹": "red lead|minium",
    "土红": "red ochre|red earth",
    "赤铁矿": "hematite|haematite",
    "氧化铁红": "iron oxide red|red iron oxide",
    "雄黄": "realgar",
    "茜草红": "madder",
    "茜素红": "alizarin crimson|alizarine crimson",
    "胭脂虫红": "cochineal|carmine",
    "紫胶红": "lac dye|lac lake",
    "曙红": "eosin",
    "镉红": "cadmium red",
    "群青红": "ultramarine red",
    "群青紫": "ultramarine violet",
    "汉紫": "han purple",
    "钴紫": "cobalt violet",
    "锰紫": "manganese violet",
    # Yellows and browns
    "雌黄": "orpiment",
    "藤黄": "gamboge",
    "土黄": "yellow ochre",
    "赭土": "ochre",
    "针铁矿": "goethite",
    "黄钾铁矾": "jarosite",
    "氧化铁黄": "iron oxide yellow|yellow iron oxide",
    "密陀僧": "litharge|massicot",
    "铅锡黄": "lead tin yellow",
    "那不勒斯黄": "naples yellow",
    "铬黄": "chrome yellow",
    "镉黄": "cadmium yellow",
    "镉橙": "cadmium orange",
    "钴黄": "cobalt yellow|aureolin",
    "生赭": "raw sienna|natural sienna",
    "熟赭": "burnt sienna",
    "生褐": "raw umber|natural umber",
    "熟褐": "burnt umber",
    "锰棕": "manganese brown",
    # Whites, blacks and metals
    "铅白": "lead white|white lead",
    "锌白": "zinc white",
    "钛白": "titanium white",
    "蛤粉": "shell white",
    "白垩": "chalk",
    "方解石": "calcite",
    "碳酸钙": "calcium carbonate",
    "石膏": "gypsum",
    "硬石膏": "anhydrite",
    "高岭土": "kaolin|china clay",
    "高岭石": "kaolinite",
    "滑石": "talc",
    "白云母": "muscovite",
    "石英": "quartz",
    "硫酸钡": "barium sulphate|barium sulfate",
    "炭黑": "carbon black",
    "灯黑": "lamp black",
    "骨黑": "bone black",
    "象牙黑": "ivory black",
    "墨": "chinese ink|india ink|indian ink",
    "石墨": "graphite",
    "磁铁矿": "magnetite",
    "金箔": "gold leaf",
    # Other substances, or only hues, whose names hold one of those above.
    "": "green cinnabar|cinnabar green|antimony vermilion|antimony cinnabar|malachite green|ultramarine green|"
    "ultramarine yellow|yellow ultramarine|cobalt blue turquoise|red chalk|black chalk|indigo carmine|"
    "burnt green earth|rose quartz|iron oxide yellow orange",
}
_CHINESE = {spelling: chinese for chinese, spellings in SPELLINGS.items() for spelling in spellings.split("|")}
_KNOWN = re.compile(rf"\b(?:{'|'.join(sorted(_CHINESE, key=len, reverse=True))})\b")
_NOT_IT = re.compile(r"\b(?:imitation|imit|hue|substitute|faux|like|not|mix|mixed|mixture|and|with|on|over)\b|[+仿]")


def _words(name: str) -> str:
    """In lower case with single spaces, from `ZincWhite`, `zinc_white_2` or `Zinc-white`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[a-z]+|[+仿]", meaning(spaced))).replace("ocher", "ochre")


def chinese_name(name: str) -> str:
    """Of the one pigment that a library's `name` speaks of; or nothing, for an imitation, a mixture or a rare one."""
    if _NOT_IT.search(_words(name)):
        return ""
    # What follows two hyphens is a grade or a hue, as in Kremer's `cadmium orange--vermilion`.
    found = {_CHINESE[spelling] for spelling in _KNOWN.findall(_words(name.split("--")[0]))}
    return found.pop() if len(found) == 1 else ""


def _folded(name: str) -> str:
    """Without case, or the spacing between its letters."""
    return re.sub(r"(?<=[^\W\d_])[\s_-](?=[^\W\d_])", "", meaning(name))


_FOLDED = {_folded(spelling): chinese for spelling, chinese in _CHINESE.items() if chinese}


def first_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each of the `names`, the first that means the same pigment.

    Case and spacing do not count. A Chinese name is the English one that it translates, if only one such is there.
    """
    keys = {name: _folded(name) for name in names}
    english = [key for key in set(keys.values()) if key in _FOLDED]
    translations: dict[str, str] = {}
    for key in english:
        chinese = _FOLDED[key]
        translations |= {chinese + key: key, key + chinese: key}
        if sum(_FOLDED[other] == chinese for other in english) == 1:
            translations[chinese] = key
    firsts: dict[str, str] = {}
    return {name: firsts.setdefault(translations.get(key, key), name) for name, key in keys.items()}


def bilingual(name: str) -> str:
    """For a reader: the name, after its Chinese one if it has one and does not hold it already."""
    chinese = chinese_name(name)
    return name if chinese in name else f"{chinese} {name}"


def shown_legend(legend: Legend) -> Legend:
    """With bilingual names where the user's language is Chinese."""
    if not in_chinese():
        return legend
    return [entry._replace(name=bilingual(entry.name)) for entry in legend]
