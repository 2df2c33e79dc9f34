"""What a file says that its values are, and those values as reflectance."""

import re
from collections.abc import Iterable
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import later
from .wavelength_axis import NoSpectraError, plain


class Quantity(Enum):
    """What a spectrum measures. Each value is the pattern of the words that say so, wherever they stand."""

    UNCLEAR = r"(\bfor |用于)(k ?/ ?s|absorbance|吸光度)"
    TRANSFORMED = (
        r"(?<![a-z])(log(10)?|lg|ln|sqrt|√)[ (\[]*(k ?/ ?s|f ?\(r)|^(log(10)?|lg|ln)[ (]+r\)?$"
        r"|^derivative$|(1st|2nd|first|second) derivative|(?<![a-z])dr ?/ ?d|[一二]阶(导数|微分)"
    )
    ABSORBANCE = r"absorban|log\w* ?\(? ?1 ?/ ?r|-log\w* ?\(?r\b|optical density|吸光度|光密度"
    KUBELKA_MUNK = r"(?<![a-z])(k ?/ ?s(?![a-z])|f ?\(r∞?\))|^kubelka.munk\b(?! \w)"
    REFLECTANCE = (
        r"r[eé]fle([ck]t[ai]n|xion|ction)|(?<![a-z])(refl(ect)?\b|r\W{0,2}%)|% ?r\b|tgt\./ref|反射"
        r"|(?<![a-z])r ?[(\[]abs(\.|olute)?[)\]]|^abs\.? r$"
    )
    TRANSMITTANCE = r"transmit+an|% ?t\b|(?<![a-z])t\W{0,2}%|透射率|透过率|透光率"
    OTHER = r"(?<![a-z])(ir)?radiance(?! (?!spectr|of |in |data)[a-z])|emissivity|absorptance|辐亮度|辐照度|吸收率"


# These are also parts of names and remarks, so they count only as a whole heading, or as its unit.
_ALONE = {
    Quantity.ABSORBANCE: r"abs\.?|o\.?d\.?|absorption",
    Quantity.KUBELKA_MUNK: r"k[-_]?[sm]",
    Quantity.TRANSMITTANCE: r"transmission",
    Quantity.OTHER: r"(raw )?counts|cps|dn|intensity|强度",
}
_PERCENT = r"%|(?<![a-z])(per ?cent(age)?|pct)(?![a-z])|百分[比数]|prozent"
_REFLECTANCE = r"(?:r[eé]fl[a-z.]*|tgt\./ref|(?<![a-z])r|反射[率比])(?: factors?| values?| spectra| spectrum| data)?"
_UNIT = rf"^\W*(?:in |单位\W*)?(?:{_PERCENT})\W*$|[(\[] ?(?:in )?(?:{_PERCENT}) ?[)\]]$"
_IN_PERCENT = rf"{_REFLECTANCE}[\W_]*(?:in |as )?(?:{_PERCENT})|(?<![\d ]) ?(?:{_PERCENT})[ _]?{_REFLECTANCE}(?![a-z])"
_QUANTITY_WORDS = (
    rf"{_PERCENT}|(r[eé]fl|abs|trans|log)\w*|tgt\./ref|a\.u\b|factor|spectral|fraction|value|反射[率比]|吸光度|光谱"
)
_METHOD = r"(k ?/ ?s|absorbance|吸光度)[ -]?(fit(s|ting)?\b|model|theory|method|calculation|拟合|模型|理论)"
_KEYS = r"unit|mode|quantity|type|ordinate|^y\b|values|单位|模式|类型"
_REFUSALS: dict[Quantity | None, str] = {
    Quantity.TRANSMITTANCE: later(
        "The heading in {path} says transmittance. If it was measured by reflection, change the heading to "
        "'Reflectance'."
    ),
    Quantity.TRANSFORMED: later(
        "The heading in {path} says that it holds a logarithm, a root or a derivative. Export reflectance, absorbance "
        "or plain K/S instead."
    ),
    Quantity.UNCLEAR: later(
        "{path} mentions K/S or absorbance, but does not say what its values are. Give them the heading "
        "'Reflectance', 'K/S' or 'Absorbance'."
    ),
}


class Stated(NamedTuple):
    """The quantity, and the value of a perfect white, as far as a file gives them."""

    quantity: Quantity | None = None
    white: float | None = None

    def within(self, wider: "Stated") -> "Stated":
        """With what is open filled in from a `wider` statement, such as a title, unless that is of something else."""
        if self.quantity and wider.quantity not in (None, self.quantity):
            return self
        return Stated(self.quantity or wider.quantity, self.white or wider.white)


def _white_in(text: str) -> float | None:
    if times := re.search(rf"{_REFLECTANCE}\W*(?:[x×*]|times|scaled by|scale factor\W*) ?(10{{2,4}})\b", text):
        return float(times[1])
    if re.search(rf"{_UNIT}|{_IN_PERCENT}|^spectral_pct|[(\[]0 ?(-|to) ?100 ?%?[)\]]", text):
        return 100
    return 1 if re.search(r"[(\[](1\.0|0 ?(-|to) ?1|fraction)[)\]]|^spectral_dec", text) else None


def _named_in(text: str) -> list[Quantity]:
    return [quantity for quantity in Quantity if re.search(quantity.value, text)]


@lru_cache(2**12)
def stated_in(heading: str) -> Stated:
    """What a heading such as `%R`, `反射率(%)` or `log(1/R)` says. The percent of `azurite 50%` is no unit."""
    # Neither "swatches for K/S fitting" nor "reflectance for K/S" holds K/S, and "K/S from reflectance" does.
    text = re.sub(_METHOD, "", plain(heading[:300]))
    subject = re.split(r" (?:for|from) |用于", text)[0]
    named = _named_in(subject) or _named_in(text)
    named = named or [
        quantity for quantity, word in _ALONE.items() if re.search(rf"^({word})( ?[(\[].*)?$|[(\[]({word})[)\]]", text)
    ]
    if len(named) > 1 and re.search(r" (and|or|from) |[和与及]", text):
        return Stated()
    return Stated(named[0] if named else None, _white_in(text))


def stated_in_all(headings: Iterable[str]) -> Stated:
    """What several headings say together, the first foremost."""
    stated = Stated()
    for heading in headings:
        stated = stated.within(stated_in(heading))
    return stated


def stated_in_titles(titles: Iterable[str]) -> Stated:
    """What the lines above a table say. A setting such as `Y units: %R` comes before a title or a remark."""
    settings, remarks = [], []
    for title in titles:
        key, *value = re.split(r"\s*[:=\t]\s*", plain(title).lstrip("# "), maxsplit=1)
        if value and re.search(_KEYS, key) and not re.search(r"conc|浓度", key):
            settings += value
        elif re.search(rf"{_REFLECTANCE}\W*$", key) or not value:
            remarks.append(title.lstrip("# "))
        elif stated_in(value[0]).quantity:
            remarks += value
    # A bare (%) in a title about concentrations is theirs.
    remarks = [text for text in remarks if stated_in(text).quantity or not re.search(r"conc|浓度|含量", plain(text))]
    remarks.sort(key=lambda text: stated_in(text).quantity is not Quantity.REFLECTANCE)
    return stated_in_all(settings + remarks)


def only_states(heading: str) -> bool:
    """Whether a heading is just a quantity or a unit, and so no name for a sample."""
    if stated_in(heading) == Stated():
        return False
    rest = re.sub(r"[\W_]", "", re.sub(_QUANTITY_WORDS, "", plain(heading)))
    return rest in ("", "r", "1r", "ks", "fr", "od", "in", "01", "10", "0100")


def exceed_fractions(values: Array) -> bool:
    """Whether values (spectra, wavelengths) are too high for fractions. A glint or a few wild channels are not."""
    middle, high, top = np.nanquantile(values, (0.5, 0.9, 0.95 if values.shape[1] > 500 else 1))
    return bool(high > 2 or (top > 2 and middle > 1))


def _guessed_white(path: Path, values: Array, quantity: Quantity | None) -> float:
    if exceed_fractions(values):
        return 100
    middle = np.nanmedian(values)
    if middle <= 1.3:
        return 1
    if quantity is Quantity.REFLECTANCE:
        return 100
    raise NoSpectraError(
        later(
            "The values in {path} are near {middle:.2g}, which is too high for reflectance as a fraction. Give them "
            "the heading '%R' if they are of a very dark sample in percent, or 'Absorbance' if that is what they are."
        ),
        path=path,
        middle=middle,
    )


def reflectance_of(path: Path, values: Array, stated: Stated, given: float | None) -> tuple[Array, float]:
    """`values` (spectra, wavelengths) as fractions, and the value that stood for white, which may be `given`.

    Raises `NoSpectraError` if they are something else.
    """
    if stated.quantity in _REFUSALS:
        raise NoSpectraError(_REFUSALS[stated.quantity], path=path)
    derived = stated.quantity in (Quantity.ABSORBANCE, Quantity.KUBELKA_MUNK)
    if (stated.quantity is Quantity.OTHER and not given) or (derived and stated.white == 100):
        raise NoSpectraError(
            later(
                "The heading in {path} says counts, radiance or another quantity that gives no reflectance. Export "
                "reflectance from the instrument's software."
            ),
            path=path,
        )
    if stated.quantity is Quantity.ABSORBANCE:
        return 10 ** -values.clip(-9), 1
    if stated.quantity is Quantity.KUBELKA_MUNK:
        ratio = np.where(values < -0.01, np.nan, values.clip(0))
        return 1 / (1 + ratio + np.sqrt(ratio**2 + 2 * ratio)), 1
    white = given or stated.white or _guessed_white(path, values, stated.quantity)
    # A spectrometer's ratio is wild in the few channels where air or the lamp leave it no light.
    low, high = np.nanquantile(values, (0.05, 0.95))
    if high > 2 * white or low < -0.05 * max(white, 4):
        raise NoSpectraError(
            later(
                "{path} has values from {low:g} to {high:g}, so they are not reflectance as a fraction or in percent."
            ),
            path=path,
            low=low,
            high=high,
        )
    return values / white, white
