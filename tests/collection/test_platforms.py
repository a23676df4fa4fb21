import json
from compression import zstd
from datetime import UTC, datetime

import pytest

from collection.files.posts import read_posts
from collection.files.rows import Rejected
from collection.records import PostRecord
from tests.support.files import write

TIME = datetime(2018, 10, 10, 20, 19, 24, tzinfo=UTC)
RETWEET = PostRecord("1050118621198921728", "RT @sam: Tea & cake, all of it", "en", "42", TIME, {"retweeted": "9"})
ORIGINAL = {"id": "9", "text": "Tea &amp; cake…", "note_tweet": {"text": "Tea &amp; cake, all of it"}}
V2 = {
    "id": RETWEET.id,
    "text": "RT @sam: Tea &amp; ca…",
    "lang": "en",
    "author_id": "42",
    "created_at": "2018-10-10T20:19:24.000Z",
    "referenced_tweets": [{"type": "retweeted", "id": "9"}],
}
V1 = {
    "id": 1.0501186211989217e18,
    "id_str": RETWEET.id,
    "text": V2["text"],
    "lang": "en",
    "user": {"id_str": "42", "screen_name": "kim"},
    "created_at": "Wed Oct 10 20:19:24 +0000 2018",
    "retweeted_status": {"id_str": "9", "text": "Tea…", "extended_tweet": {"full_text": "Tea &amp; cake, all of it"}},
}
PAGE = {"data": [V2], "includes": {"tweets": [ORIGINAL], "users": [{"id": "42"}]}, "meta": {"result_count": 1}}
PAYLOADS = {
    "v2 reply": json.dumps(PAGE, indent=2),
    "v2 with the new names": json.dumps(PAGE).replace("_tweet", "_post").replace('"tweets"', '"posts"'),
    "v2 stream": [{"data": V2, "includes": {"tweets": [ORIGINAL]}, "matching_rules": []}],
    "twarc": [PAGE | {"__twarc": {}}],
    "twarc, flattened": [V2 | {"referenced_tweets": [{"type": "retweeted"} | ORIGINAL], "author": {"name": "Kim"}}],
    "v1.1 stream": [V1],
    "v1.1 list": json.dumps([V1]),
    "v1.1 search": json.dumps({"statuses": [V1], "search_metadata": {}}),
}


@pytest.mark.parametrize("name", PAYLOADS)
def test_twitter_payloads(tmp_path, name):
    assert list(read_posts(write(tmp_path, "tweets.json", PAYLOADS[name]))) == [RETWEET]


def test_rows_wrapped_in_data_keep_their_text_and_label(tmp_path):
    document = {"data": [{"id": "1", "text": "a &amp; b", "label": "NOT"}], "meta": {}}
    [post] = read_posts(write(tmp_path, "a.json", json.dumps(document)))
    assert (post.text, post.metadata) == ("a &amp; b", {"label": "NOT"})


def test_a_reddit_dump(tmp_path):
    common = {"subreddit": "tea", "created_utc": "1539202764", "author": "kim", "author_flair_text": "Kim"}
    rows = [
        {"id": "c1", "body": "Milk first"},
        {"id": "s1", "title": "A question", "selftext": "Milk first?", "author": "[deleted]"},
        {"id": "c2", "body": "[removed]"},
        {"id": "c3", "body": "Gone by now", "_meta": {"was_deleted_later": True}},
    ]
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress("\n".join(json.dumps(common | row) for row in rows).encode()) + packer.flush()
    with pytest.raises(zstd.ZstdError, match="too much memory"):
        zstd.decompress(packed)
    assert list(read_posts(write(tmp_path, "RC_2018-10.zst", packed))) == [
        PostRecord("c1", "Milk first", "", "kim", TIME, {"subreddit": "tea"}),
        PostRecord("s1", "A question\n\nMilk first?", "", "", TIME, {"subreddit": "tea"}),
        Rejected(3, "The post was deleted or removed."),
        Rejected(4, "The post was deleted or removed."),
    ]
