"""schema.org's JSON-LD context, which is built in because nothing is fetched."""

import re
from collections.abc import Iterable
from typing import Any

from doxa.rdf.vocabulary import SCHEMA

URL = re.compile(r"https?://(www\.)?schema\.org(/|/docs/jsonldcontext\.json(ld)?)?", re.IGNORECASE)

_NAMES = {
    "@vocab": str(SCHEMA),
    "id": "@id",
    "type": "@type",
    "schema": str(SCHEMA),
    "dcat": "http://www.w3.org/ns/dcat#",
    "dct": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
}
# The properties whose values the published context types. To it, a DateTime too is a Date.
_PROPERTIES = {
    "@id": """
        acquireLicensePage actionableFeedbackPolicy afterMedia archivedAt associatedDisease
        beforeMedia benefitsSummaryUrl codeRepository colleague colorSwatch constraintProperty
        contentUrl correctionsPolicy discussionUrl diseasePreventionInfo diseaseSpreadStatistics
        diversityPolicy diversityStaffingReport documentation downloadUrl duringMedia embedUrl
        ethicsPolicy gameLocation gettingTestedInfo hasGS1DigitalLink hasMap hasMolecularFunction
        healthPlanMarketingUrl image inCodeSet inDefinedTermSet installUrl isBasedOn isBasedOnUrl
        isInvolvedInBiologicalProcess isLocatedInSubcellularLocation isPartOf labelDetails
        layoutImage license logo mainEntityOfPage map maps masthead merchantReturnLink
        missionCoveragePrioritiesPolicy newsUpdatesAndGuidelines noBylinesPolicy originalMediaLink
        paymentUrl prescribingInfo productReturnLink publicTransportClosuresInfo
        publishingPrinciples quarantineGuidelines relatedLink replyToUrl sameAs schoolClosuresInfo
        screenshot sdLicense season serviceUrl shippingSettingsLink significantLink significantLinks
        speakable target targetUrl thumbnailUrl tourBookingPage trackingUrl travelBans
        unnamedSourcesPolicy url usageInfo verificationFactCheckingPolicy webFeed
    """,
    f"{SCHEMA}Date": """
        applicationStartDate auditDate availabilityEnds availabilityStarts birthDate commentTime
        dateCreated dateDeleted dateIssued dateModified datePosted datePublished dateRead
        dateVehicleFirstRegistered deathDate dissolutionDate endDate exceptDate expectedArrivalFrom
        expectedArrivalUntil expires foundingDate guidelineDate lastReviewed legislationDate
        legislationDateOfApplicability legislationDateVersion merchantReturnDays modelDate
        observationDate orderDate paymentDueDate previousStartDate priceValidUntil productionDate
        purchaseDate releaseDate scheduledPaymentDate scheduledTime sdDatePublished startDate
        uploadDate validFrom validThrough validUntil vehicleModelDate
    """,
}
_TYPED = {
    name: {"@id": f"{SCHEMA}{name}", "@type": kind}
    for kind, names in _PROPERTIES.items()
    for name in names.split()
}


def context(keys: Iterable[str] = ()) -> dict[str, Any]:
    """It types the values of these keys only, since each node of a dump may have its own copy."""
    return _NAMES | {key: _TYPED[key] for key in keys if key in _TYPED}
