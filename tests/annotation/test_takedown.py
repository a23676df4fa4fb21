from annotation.gold.snapshots import freeze_snapshot, gold_records
from annotation.models import Item, Prelabel
from annotation.prelabels import set_prelabels
from annotation.queue.claiming import claim
from collection.models import Post
from collection.posts import Fate, post_rows, store_posts
from collection.records import PostRecord
from collection.takedown import take_down


def test_an_open_item_leaves_the_queue_with_its_lease_and_prelabel(team):
    [item] = team.queue(1)
    set_prelabels(team.project, [(item.post_id, "NOT", 0.9)], "model")
    assert len(claim(team.project, team.annotators[0], 1)) == 1

    assert take_down([item.post_id]) == 1

    item.refresh_from_db()
    assert item.state == Item.State.UNUSABLE
    assert not Prelabel.objects.exists()
    assert [claim(team.project, user, 1) for user in team.annotators] == [[], [], []]


def test_the_label_stays_but_the_text_is_gone_for_good(team):
    item, other = team.label("NOT", "NOT", text="please forget this"), team.label("NOT", "NOT")
    Post.objects.update(metadata={"place": "here"})
    snapshot = freeze_snapshot(team.project)

    assert [take_down([item.post_id]), take_down([item.post_id])] == [1, 0]

    item.refresh_from_db()
    assert (item.label, item.post.text, item.post.metadata) == ("NOT", "", None)
    assert [record["post"] for record in gold_records(snapshot)] == [other.post_id]
    again = post_rows(team.project, [PostRecord(item.post.key, "please forget this")])
    assert store_posts(item.post.origin, again) == [Fate.TAKEN_DOWN]
