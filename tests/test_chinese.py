import re
from pathlib import Path
from string import Formatter

import danqing
import pytest
from danqing.processing.framework.command import main
from paints import mural
from scenes import refused
from texts import CATALOGUE, shown_texts


def test_every_text_is_translated_with_the_same_fields():
    assert CATALOGUE.keys() == set(shown_texts()), "'python dev.py run tests/texts.py' lists what is missing"
    for english, chinese in CATALOGUE.items():
        fields = [{part[1:] for part in Formatter().parse(text) if part[1]} for text in (english, chinese)]
        assert fields[0] == fields[1], english


def test_help_messages_and_reports(monkeypatch, capsys):
    monkeypatch.setenv("DANQING_LANGUAGE", "zh_CN")
    with pytest.raises(SystemExit):
        main(["classify-ssjf", "--help"])
    assert "空谱联合特征" in capsys.readouterr().out
    refused(danqing.denoise, "文件 none.tif 不存在", input="none.tif", output="o.tif")
    cube, _, samples = mural(1)
    results = danqing.classify_pigments(input=cube, samples=samples, output="c.tif", report="r.html")
    page = Path("r.html").read_text("utf-8")
    assert results["classes"][-1]["name"] == "未知" and re.search("<text[^>]*>波长（纳米）", page)
    assert all(re.search("[一-龥]", heading) for heading in re.findall("<h2>(.*?)</h2>", page))
    monkeypatch.setenv("DANQING_LANGUAGE", "zh_TW")
    refused(danqing.denoise, "There is no file", input="none.tif", output="o.tif")
