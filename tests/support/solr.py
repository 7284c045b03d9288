"""A real Solr on loopback, with one small collection for each test."""

import os
import shutil
import uuid
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import (
    SERVERS,
    NotInstalledError,
    Process,
    fetch,
    free_port,
    scratch_folder,
    unless_offline,
)

_PREFIX = SERVERS.with_name(f"{SERVERS.name}-solr")
_INSTALLED = _PREFIX / "libexec" / "apache-solr"
_CONFIG = """<config>
  <luceneMatchVersion>10.0</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults"><str name="df">_text_</str></lst>
  </requestHandler>
</config>"""
# As in Solr's default configuration, `_text_` is the default field and nothing is copied into it.
_SCHEMA = """<schema name="test" version="1.7">
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="text" class="solr.TextField">
    <analyzer><tokenizer name="standard"/><filter name="lowercase"/></analyzer>
  </fieldType>
  <fieldType name="vector" class="solr.DenseVectorField" vectorDimension="{dimensions}"/>
  <field name="id" type="string" stored="true"/>
  <field name="_text_" type="text" stored="false" multiValued="true"/>
  <field name="title" type="text" stored="true"/>
  <field name="body" type="text" stored="true"/>
  <field name="vector" type="vector" stored="false"/>
  <dynamicField name="*" type="string" stored="true"/>
  <uniqueKey>id</uniqueKey>
</schema>"""


class Solr(NamedTuple):
    """`url` ends in /solr."""

    url: str
    home: Path

    @contextmanager
    def collection(self, documents, *, dimensions=2):
        """Gives a new collection's name. `title` and `body` are searched, and `vector` is dense."""
        name = f"docs-{uuid.uuid4().hex[:8]}"
        (conf := self.home / name / "conf").mkdir(parents=True)
        (conf / "solrconfig.xml").write_text(_CONFIG)
        (conf / "schema.xml").write_text(_SCHEMA.format(dimensions=dimensions))
        fetch(f"{self.url}/admin/cores?action=CREATE&name={name}")
        try:
            fetch(f"{self.url}/{name}/update?commit=true", documents)
            yield name
        finally:
            fetch(f"{self.url}/admin/cores?action=UNLOAD&core={name}")
            shutil.rmtree(conf.parent)


@contextmanager
def run_solr():
    unless_offline("Solr")
    if not _INSTALLED.exists():
        raise NotInstalledError("Solr")
    port = free_port()
    url = f"http://127.0.0.1:{port}/solr"
    with scratch_folder() as folder:
        (home := folder / "home").mkdir()
        environment = os.environ | {
            "SOLR_JAVA_HOME": str(_PREFIX / "lib" / "jvm"),
            "SOLR_HOST_BIND": "127.0.0.1",
            "SOLR_LOGS_DIR": str(folder / "logs"),
            "SOLR_PID_DIR": str(folder),
            "STOP_PORT": str(free_port()),
            # Tests name this server's own cores as shards. The quick compiler starts sooner.
            "SOLR_OPTS": f"-Dsolr.security.allow.urls=127.0.0.1:{port} -XX:TieredStopAtLevel=1",
        }
        command = [_INSTALLED / "bin" / "solr", "start", "-f", "--force", "--user-managed"]
        with Process(
            [*command, "--port", port, "--host", "127.0.0.1", "--solr-home", home],
            ready=lambda: fetch(f"{url}/admin/cores"),
            timeout=200,
            env=environment,
        ):
            yield Solr(url, home)
