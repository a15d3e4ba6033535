"""Names that Jenkins takes for the same, whatever their letter case."""

from __future__ import annotations


def fold(name: str) -> str:
    """Equal for names that Java's `String.CASE_INSENSITIVE_ORDER` finds equal.

    That is the rule for items and for environment variables. Java takes each character to upper
    case and back by itself, and one character never becomes two. So the two small sigmas are one
    letter, as are the Turkish and the Latin i, which `lower` keeps apart; and a sharp s is not
    `ss`, as `casefold` would have it.
    """
    if name.isascii():
        return name.lower()
    return "".join((upper if len(upper := c.upper()) == 1 else c).lower()[0] for c in name)


def user_key(user_id: str, strategy: str = "") -> str:
    """Equal for ids of one user or group, under the class of a realm's `IdStrategy`.

    The default is that of the local realm and most others. Java lowers the whole id as Python does.
    """
    if strategy.endswith("$CaseSensitive"):
        return user_id
    if strategy.endswith("$CaseSensitiveEmailAddress"):
        mailbox, at, domain = user_id.rpartition("@")
        return mailbox + (at + domain).lower() if at else user_id
    return user_id.lower()
