import time

import pytest

from tests.operations.test_stored_data import database_of

LEASE_SECONDS = 2


@pytest.mark.parametrize("mode", ["embedded", "team"])
def test_an_answer_outlasts_a_lock_that_is_held_longer_than_its_lease(new_product, model, mode):
    product = new_product(mode, ADE_LEASE_SECONDS=str(LEASE_SECONDS)).start()
    if product.team:
        product.spawn("worker")  # its sweeper can't know that the other worker lives
    chat = product.new_project().new_chat()
    turn, hold = chat.begin(model)
    with database_of(product) as database:
        database.execute("UPDATE chat_session SET title = title")
        time.sleep(3 * LEASE_SECONDS)
        database.commit()
    time.sleep(2 * LEASE_SECONDS)
    hold.set()
    assert (chat.ending(turn), chat.events("system_notice")) == ("completed", [])
