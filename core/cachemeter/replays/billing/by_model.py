"""Which model each request is billed as, and which provider's cache it is replayed through."""

from collections.abc import Sequence
from dataclasses import dataclass

from cachemeter.common.errors import UnpricedError, quoted
from cachemeter.common.files import StrPath
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.pricing.model import Model
from cachemeter.pricing.rate_card import RateCard
from cachemeter.replays.billing.account import Account
from cachemeter.replays.billing.bills import NO_MODEL, Bill, Billing, Observed, UnpricedModel
from cachemeter.replays.billing.provider_cache import ProviderCache
from cachemeter.replays.points import LifetimePoint
from cachemeter.replays.traffic import UNREPORTED, Mask, Reuse


@dataclass(frozen=True)
class _Logged:
    """The counted requests that the log gives one model's name."""

    name: str | None
    model: Model | None
    members: Mask
    cache: ProviderCache


def price(
    reuse: Reuse,
    counted: Mask,
    chosen: str | None,
    lifetimes: Sequence[float],
    rate_card: RateCard | StrPath | None,
) -> tuple[Billing, list[Account]]:
    """Bill every request as the chosen model, or else each as the model that it names."""
    book = PriceBook.open(rate_card)
    logged = _logged_models(reuse, counted, book)
    observed = tuple(filter(None, (_observed(reuse, group, lifetimes) for group in logged)))
    if chosen:
        model = book.get(chosen)
        # One provider's count says nothing of another's.
        makers = {group.model and group.model.provider_id for group in logged}
        is_same_maker = makers <= {None, model.provider_id} and makers != {None}
        scale = _scale(reuse, counted) if is_same_maker else 1
        account = Account(model, reuse, counted, ProviderCache(model.rules, scale), lifetimes)
        return Billing((account.bill(),), (), observed), [account]

    accounts: list[Account] = []
    bills: list[Bill] = []
    unpriced: list[UnpricedModel] = []
    for group in logged:
        try:
            account = Account(_model_of(group), reuse, group.members, group.cache, lifetimes)
            bills.append(account.bill())
            accounts.append(account)
        except UnpricedError as error:
            unpriced.append(UnpricedModel(group.name, int(group.members.sum()), str(error)))
    bills.sort(key=lambda bill: -(bill.no_cache.cost or 0))
    return Billing(tuple(bills), tuple(unpriced), observed), accounts


def _logged_models(reuse: Reuse, counted: Mask, book: PriceBook) -> list[_Logged]:
    """Names that are priced as one model keep their own caches, but share a bill."""
    labels = reuse.traffic.billed_models
    groups: dict[str | None, tuple[Model | None, Mask]] = {}
    for code, name in enumerate(labels.names):
        if (members := counted & (labels.codes == code)).any():
            model = book.find(name) if name else None
            key = model.id if model else name
            groups[key] = (model, members | groups[key][1] if key in groups else members)
    return [
        _Logged(name, model, members, ProviderCache(_rules(model), _scale(reuse, members)))
        for name, (model, members) in groups.items()
    ]


def _rules(model: Model | None) -> CacheRules:
    return model.rules if model else CacheRules()


def _model_of(group: _Logged) -> Model:
    if group.name is None:
        raise UnpricedError(NO_MODEL)
    if group.model is None:
        raise UnpricedError(
            f"{quoted(group.name)} is not in the catalogue. Add it to a rate card, or choose one."
        )
    return group.model


def _scale(reuse: Reuse, members: Mask) -> float:
    """The provider's own counts correct for a stand-in tokenizer, media and its formatting."""
    traffic = reuse.traffic
    both = members & (traffic.reported_input_tokens > 0) & (traffic.input_tokens > 0)
    if not both.any():
        return 1
    return int(traffic.reported_input_tokens[both].sum()) / int(traffic.input_tokens[both].sum())


def _observed(reuse: Reuse, group: _Logged, asked: Sequence[float]) -> Observed | None:
    traffic = reuse.traffic
    rows = group.members & (traffic.reported_read_tokens != UNREPORTED)
    rows &= traffic.reported_input_tokens > 0
    if traffic.microseconds is None or not rows.any():
        return None
    replayed_tokens = int(group.cache.scaled(traffic.input_tokens)[rows].sum())
    predicted = [
        LifetimePoint.of(ttl, int(group.cache.use(reuse, ttl).read[rows].sum()), replayed_tokens)
        for ttl in group.cache.lifetimes(asked)
    ]
    input_tokens = int(traffic.reported_input_tokens[rows].sum())
    read_tokens = int(traffic.reported_read_tokens[rows].sum())
    hit_rate = read_tokens / input_tokens
    return Observed(group.name, int(rows.sum()), input_tokens, read_tokens, hit_rate, predicted)
