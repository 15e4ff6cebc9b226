"""A shard that release 0.1.0 and this one take turns to write."""

from contextlib import closing

from feelwire import layout
from feelwire.layout import DAY
from feelwire.ledger import account_for
from feelwire.periods import Period
from feelwire_workers.bus.topics import Topic
from feelwire_workers.upkeep import rebuild
from tests.board.support import NOON, Deployment, scored


def record_without_totals(deployment, post):
    deployment.publish([post])
    partition = deployment.bus.partition_of(Topic.OPINIONS, post.key)
    shard = deployment.store.shard(partition)
    position = shard.position()
    changes, _ = account_for([post], shard, position.offset, 30 * DAY)
    changes.counters = {name: c for name, c in changes.counters.items() if "any" not in c.amounts}
    del changes.rankings[layout.ALL_COUNTED], changes.rankings[layout.days_name(layout.ALL_TARGETS)]
    assert shard.apply(position.offset, position._replace(offset=position.offset + 1), changes)


def test_the_stored_period_holds_what_the_older_release_recorded_in_between(embedded_settings):
    deployment = Deployment(embedded_settings).record([scored(NOON)]).record([scored(NOON)])
    assert layout.counts_all_targets(deployment.store.shard(0), 2)
    record_without_totals(deployment, scored(NOON + DAY))
    assert not layout.counts_all_targets(deployment.store.shard(0), 3)
    assert deployment.view.extent() == Period(NOON, NOON + DAY + 300)
    for later in ([], [scored(NOON)]):
        assert deployment.record(later).view.extent() == Period(NOON, NOON + DAY + 300)


def test_a_recorder_keeps_the_totals_of_a_rebuild_that_it_did_not_notice(embedded_settings):
    deployment = Deployment(embedded_settings).record()
    record_without_totals(deployment, scored(NOON))
    with closing(deployment.stages()[0]) as recorder:
        recorder.step()
        rebuild(embedded_settings)
        deployment.publish([scored(NOON)])
        recorder.step()
    assert deployment.store.shard(0).position().offset == 2
    assert layout.counts_all_targets(deployment.store.shard(0), 2)
