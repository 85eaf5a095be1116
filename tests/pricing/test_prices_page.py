from decimal import Decimal


def test_search_narrows_the_list_and_shows_the_first_models_rules(open_page):
    app = open_page("prices")
    app.text_input(key="price_search").set_value("anthropic/claude-haiku-4-5").run()
    assert app.dataframe[0].value.iloc[0].to_dict() == {
        "Model": "anthropic/claude-haiku-4-5",
        "Uncached input": 1,
        "Cache read": 0.1,
        "Cache write": 1.25,
        "Cache write, long lifetime": 2,
        "Output": 5,
        "Minimum prefix": 4096,
    }


def test_an_uploaded_card_is_used_and_a_bad_one_does_not_replace_it(open_page):
    app = open_page("prices")

    def upload(text):
        app.session_state["prices_tab"] = "Your rate card"
        app.run().file_uploader[0].set_value(("card.csv", text, "text/csv"))
        app.session_state["prices_tab"] = "Your rate card"
        app.run()

    upload(b"model,input,effective_from\nin-house,0.2,2026-01-31\n")
    upload(b"model,input\nin-house,free\n")
    assert "line 2" in app.error[0].value
    assert app.session_state["price_book"].get("in-house").quote().rates.input == Decimal("0.2")
