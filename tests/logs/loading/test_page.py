"""The top of the Logs page."""

from cachemeter import load_logs
from cachemeter.api import served
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.rate_card import RateCard
from tests.logs.loading.rows import saved

TABLE = b"time,model,input_tokens,output_tokens\n2026-03-01 10:00,gpt-4o,1000000,0\n"


def upload(app, name, content):
    return app.file_uploader[0].set_value([(name, content, "text/plain")]).run()


def shown(app):
    assert not app.exception
    return " ".join(e.value for e in (*app.subheader, *app.caption)).replace("\\", "")


def priced_at(dollars):
    line = {"model": "gpt-4o", "input_per_million": dollars}
    return PriceBook(RateCard.check({"rates": [line]}))


def test_the_demo_is_labelled_synthetic(open_page):
    assert "Synthetic demo log" in shown(open_page("logs").button(key="log_demo").click().run())


def test_logs_survive_a_bad_upload_and_a_page_switch_and_follow_the_rate_card(open_page):
    app = upload(open_page("logs"), "usage.csv", TABLE)
    assert "$2.50" in shown(app)
    upload(app, "photo.png", b"\x89PNG\0\0\0\r")
    assert "is not JSON" in app.error[0].value
    assert "$2.50" not in shown(app)
    assert "$2.50" in shown(app.button(key="way_back").click().run())
    app.switch_page("../pages/estimate.py").run()
    app.session_state["price_book"] = priced_at(7)
    assert "$7.00" in shown(app.switch_page("../pages/logs.py").run())


def test_typed_rates_price_an_unknown_model(open_page):
    app = upload(open_page("logs"), "usage.csv", TABLE.replace(b"gpt-4o", b"house"))
    app.button(key="log_report").click().run()
    app.number_input(key="log_unpriced_rate_inputPerMillion").set_value(3).run()
    assert "$3.00" in shown(app.button(key="log_unpriced_add").click().run())


def test_one_visitors_prices_leave_the_servers_logs_alone(open_page, tmp_path, monkeypatch):
    monkeypatch.setattr(served, "_served", served.Served(load_logs(saved(tmp_path, TABLE))))
    assert "$7.00" in shown(open_page("logs", price_book=priced_at(7)))
    assert "$2.50" in shown(open_page("logs"))
