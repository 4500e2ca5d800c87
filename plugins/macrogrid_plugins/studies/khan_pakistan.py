"""The `khan_pakistan` study."""

from typing import Any

import attrs

import macrogrid as mg
from macrogrid_plugins.studies.given_data import parts_of

#: World Bank indicators by the names that they get here. Those that are always positive are logged.
TARGETS = {"remittances": "BX.TRF.PWKR.CD.DT", "stock_market": "CM.MKT.LCAP.CD"}
IN_LOGS = {
    "gdp": "NY.GDP.MKTP.KD",
    "gdp_per_head": "NY.GDP.PCAP.KD",
    "gdp_dollars": "NY.GDP.MKTP.CD",
    "agriculture": "NV.AGR.TOTL.ZS",
    "industry": "NV.IND.TOTL.ZS",
    "crops": "AG.PRD.CROP.XD",
    "consumption": "NE.CON.PRVT.ZS",
    "government": "NE.CON.GOVT.ZS",
    "investment": "NE.GDI.FTOT.ZS",
    "savings": "NY.GDS.TOTL.ZS",
    "military": "MS.MIL.XPND.GD.ZS",
    "consumer_prices": "FP.CPI.TOTL",
    "exchange_rate": "PA.NUS.FCRF",
    "broad_money": "FM.LBL.BMNY.GD.ZS",
    "private_credit": "FS.AST.PRVT.GD.ZS",
    "public_credit": "FS.AST.CGOV.GD.ZS",
    "exports": "NE.EXP.GNFS.ZS",
    "imports": "NE.IMP.GNFS.ZS",
    "reserves": "FI.RES.TOTL.CD",
    "external_debt": "DT.DOD.DECT.GN.ZS",
    "debt_service": "DT.TDS.DECT.GN.ZS",
    "aid": "DT.ODA.ODAT.GN.ZS",
    "population": "SP.POP.TOTL",
    "urban_share": "SP.URB.TOTL.IN.ZS",
    "dependency": "SP.POP.DPND",
}
AS_PUBLISHED = {
    "growth": "NY.GDP.MKTP.KD.ZG",
    "inflation": "FP.CPI.TOTL.ZG",
    "money_growth": "FM.LBL.BMNY.ZG",
    "foreign_investment": "BX.KLT.DINV.WD.GD.ZS",
    "net_migration": "SM.POP.NETM",
}


@attrs.frozen
class KhanPakistan(mg.NamedStudy):
    """Khan and others' race on Pakistan's remittances and stock market, 2008 to 2020.

    `data` is the World Bank's download of all indicators for Pakistan. The targets `remittances`
    and `stock_market` (capitalisation), in logs, are explained by 30 indicators of the same year,
    with everything estimated once, on the years to 2007.
    """

    def keys(self) -> dict[str, Any]:
        return super().keys() | {"predictors": [*IN_LOGS, *AS_PUBLISHED]}

    def adapted(self, given: dict[str, Any]) -> dict[str, Any]:
        parts = parts_of(
            given,
            "khan_pakistan needs the World Bank's indicators for Pakistan. Download them as Excel "
            "or CSV from data.worldbank.org/country/pakistan, and give the file as data.",
        )
        derive = {name: f"log({code!r})" for name, code in (TARGETS | IN_LOGS).items()}
        derive |= {name: repr(code) for name, code in AS_PUBLISHED.items()}
        return given | {"data": mg.resolve("source", "join", data=parts, derive=derive)}
