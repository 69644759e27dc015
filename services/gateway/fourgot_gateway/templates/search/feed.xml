<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/" xmlns:atom="http://www.w3.org/2005/Atom">
<channel>
  <title>{{ search.query }} – {{ config.server.name }}</title>
  <link>{{ visitor.url(link) }}</link>
  <description>{{ _("Results for %(query)s", query=search.query) }}</description>
  <atom:link rel="search" type="application/opensearchdescription+xml" href="{{ visitor.url('/opensearch.xml') }}"/>
  <opensearch:itemsPerPage>{{ items | length }}</opensearch:itemsPerPage>
  <opensearch:Query role="request" searchTerms="{{ search.query }}" startPage="{{ search.params.page }}"/>
  {% for result, date in items %}
  <item>
    <title>{{ result.title }}</title>
    <link>{{ result.url }}</link>
    <guid>{{ result.url }}</guid>
    {# Readers take a description for HTML, so it is escaped once as that and once as XML. #}
    <description>{{ result.snippet | e | forceescape }}</description>
    {% if date %}
    <pubDate>{{ date }}</pubDate>
    {% endif %}
  </item>
  {% endfor %}
</channel>
</rss>
