<?xml version="1.0" encoding="utf-8"?>
{% set base = visitor.url("") %}
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ config.server.name[:16] }}</ShortName>
  <Description>{{ _("Search with %(name)s", name=config.server.name) }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml" width="16" height="16">{{ base }}{{ static("icon.svg") }}</Image>
  <Url type="text/html" rel="results" method="get" template="{{ base }}/search?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" rel="suggestions" method="get" template="{{ base }}/autocompleter?q={searchTerms}"/>
  <Url type="application/opensearchdescription+xml" rel="self" template="{{ base }}/opensearch.xml"/>
</OpenSearchDescription>
