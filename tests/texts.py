"""Every text that a user may be shown. Run as a script, it lists those that the Chinese catalogue lacks."""

import ast
import json
import re
from pathlib import Path

from danqing.processing.framework.catalogue import all_tools
from danqing.processing.framework.declaration import Kind

ROOT = Path(__file__).resolve().parent.parent
CATALOGUE = {
    text: chinese
    for file in (ROOT / "processing" / "framework" / "zh_CN").glob("*.json")
    for text, chinese in json.loads(file.read_bytes()).items()
}
SPEAKERS = {
    "tr": [0],
    "later": [0],
    "UserError": [0],
    "LackingNetworkError": [0],
    "EmptyLayerError": [0],
    "note": [0],
    "stage": [0],
    "Parameter": [2, 3],
    "parameter": [1, 2],
}


def _constants(node):
    if isinstance(node, ast.IfExp):
        return _constants(node.body) + _constants(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def shown_texts():
    found = [kind.value for kind in Kind]
    for tool in all_tools().values():
        found += [tool.label, tool.group, tool.help, *tool.figures.values()]
        found += [text for parameter in tool.parameters for text in (parameter.label, parameter.help)]
        found += [text for parameter in tool.parameters for text in parameter.labels.values()]
    for path in sorted(path for layer in ("processing", "qgis_plugin") for path in (ROOT / layer).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call):
                places = SPEAKERS.get(getattr(node.func, "id", None) or getattr(node.func, "attr", ""), [])
                found += [text for i in places if i < len(node.args) for text in _constants(node.args[i])]
    for path in sorted((ROOT / "processing").rglob("*.html")):
        found += [text for _, text in re.findall(r"""tr\((["'])(.+?)\1[,)]""", path.read_text("utf-8"))]
    return [text for text in dict.fromkeys(found) if text not in ("", "{cause}")]


if __name__ == "__main__":
    print(json.dumps({text: "" for text in shown_texts() if text not in CATALOGUE}, ensure_ascii=False, indent=0))
