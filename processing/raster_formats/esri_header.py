"""The headers of ESRI's BIL, BIP and BSQ files. Some spectral cameras write them too, with a list of wavelengths."""

import re

_ENVI_TYPES = {"u8": 1, "u16": 12, "u32": 13, "s16": 2, "s32": 3, "f32": 4, "f64": 5}


def esri_fields(text: str) -> dict[str, str]:
    """Under the keys that ENVI has for them, and empty for any other kind of header."""
    words = {key.lower(): value for key, value in re.findall(r"^[ \t]*(\w+)[ \t=]+(\S+)", text, re.MULTILINE)}
    if not {"nrows", "ncols"} <= words.keys():
        return {}
    bits = words.get("nbits", "8")
    stored = words.get("pixeltype", "u")[0].lower() + ("16" if bits in ("10", "12", "14") else bits)
    wavelengths = re.search(r"^[ \t]*wavelengths?\b[\s={]*([\d\s.,]+)", text, re.MULTILINE | re.IGNORECASE)
    return {
        "file type": "ESRI",
        "lines": words["nrows"],
        "samples": words["ncols"],
        "bands": words.get("nbands", "1"),
        "bits": bits,
        "data type": str(_ENVI_TYPES.get(stored, stored)),
        "interleave": words.get("layout", "bil"),
        "byte order": "1" if words.get("byteorder", "i")[0] in "mM" else "0",
        "header offset": words.get("skipbytes", "0"),
        "data ignore value": words.get("nodata", ""),
        "wavelength": wavelengths[1].strip() if wavelengths else "",
    }
