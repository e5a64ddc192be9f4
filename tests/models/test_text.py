import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import skewbench
from skewbench.evaluate.split import Split
from skewbench.models.encoding import OrdinalEncoding
from skewbench.models.text import TextEncoding, carried_texts

# The last word of each marks the events.
SCRIPTS = {
    "hindi": (" ", "ग्राहक सामान समय पर मिला बिल पता बदलना रंग आकार चोरी"),
    "chinese": ("", "客户 反映 订单 已经 送达 商品 包装 完好 询问 发票 盗刷"),
    "thai": ("", "ลูกค้า สินค้า เวลา ที่อยู่ สี ขนาด ร้าน บัญชี วันนี้ ราคา ขโมย"),
    "emoji": ("", "😀 🙂 📦 🚚 👍 🎉 🧾 📞 🏠 ⏰ 🚨"),
}


def notes(script, rows, seed):
    rng = np.random.default_rng(seed)
    space, words = SCRIPTS[script]
    *usual, telling = words.split()
    drawn = rng.choice(np.array(usual, dtype=object), (rows, 6))
    event = rng.random(rows) < 0.15
    drawn[event, rng.integers(6, size=event.sum())] = telling
    return pd.DataFrame({"note": list(map(space.join, drawn)), "event": event.astype(int)})


@pytest.mark.parametrize("script", SCRIPTS)
def test_one_telling_word_is_found_in_any_script(script):
    train, test = notes(script, 300, 0), notes(script, 200, 1)
    encode = OrdinalEncoding.fit(train, {"note": "text"})
    model = LogisticRegression(C=100).fit(encode(train), train.event)
    assert roc_auc_score(test.event, model.decision_function(encode(test))) > 0.99


def test_the_tfidf_is_scikit_learns():
    texts = notes("hindi", 200, 0).note.drop_duplicates()
    theirs = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 4), min_df=5, sublinear_tf=True)
    expected = theirs.fit_transform(texts).toarray()
    ours = TextEncoding.fit_ngrams("note", texts, 100, 0)
    assert ours.vocabulary == theirs.get_feature_names_out().tolist()
    np.testing.assert_allclose(ours.tfidf(texts).toarray(), expected, atol=1e-6)


def test_a_text_is_encoded_alike_in_any_batch_case_and_form():
    table = pd.DataFrame({"note": ["café au lait", "green tea", "black tea"] * 5})
    encode = OrdinalEncoding.fit(table, {"note": "text"})
    alone = encode(pd.DataFrame({"note": ["CAFE\u0301  AU LAIT"]}))
    np.testing.assert_array_equal(alone[0], encode(table)[0])
    assert not encode(pd.DataFrame({"note": [None, " "]})).any()


@pytest.mark.parametrize("texts", [[None] * 6, [" "] * 6, ["too few rows"] * 4])
def test_a_column_without_common_ngrams_is_left_out(texts):
    assert TextEncoding.fit_ngrams("note", texts, 100, 0) is None


def test_a_saved_split_keeps_each_rows_tfidf(tmp_path):
    table = notes("chinese", 60, 0)
    native = OrdinalEncoding.fit(table, {"note": "text"})(table)
    Split(*[np.zeros(1)] * 6, native=native, native_test=native[:9]).save(tmp_path / "0.npz")
    loaded = Split.load(tmp_path / "0.npz")
    expected = carried_texts(native)[0].tfidf[[7, 2]].toarray()
    for rows in (loaded.native, loaded.native_test):
        (text,) = carried_texts(rows[np.array([7, 2])])
        np.testing.assert_array_equal(text.tfidf.toarray(), expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_compares_model_reads_the_ngrams_is_stored_and_names_the_column(classes, tmp_path):
    table = notes("chinese", 240, 0).assign(noise=np.random.default_rng(0).normal(size=240))
    if classes == 3:
        table.loc[table.note.str.count("客户") > 1, "event"] = 2
    result = skewbench.compare(
        table,
        "event",
        methods="rare_event",
        pick="own:rare_event",
        kinds={"note": "text"},
        progress=False,
    )
    result.model.save(tmp_path)
    model = skewbench.load(tmp_path)
    assert "TextWeights" in repr(model.scorer)
    np.testing.assert_array_equal(model.predict_proba(table), result.model.predict_proba(table))
    scored = model.score_rows(table[table.event == 1], reasons=1)
    assert (scored.label == 1).mean() > 0.9
    assert scored.reason_1.str.startswith("note ").mean() > 0.9
