import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Lists, queries and subscribes through PostgreSQL's JDBC driver. The PG variables say where the server is. */
public class JdbcClient {
  static void print(ResultSet rows, String... columns) throws SQLException {
    var all = new ArrayList<String>();
    while (rows.next()) {
      var row = new StringJoiner(" ");
      for (var column : columns) row.add(rows.getString(column));
      all.add(row.toString());
    }
    System.out.println(all);
  }

  public static void main(String[] args) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone("GMT+02:00"));
    var env = System.getenv();
    var conn = DriverManager.getConnection("jdbc:postgresql://" + env.get("PGHOST") + ":" + env.get("PGPORT") + "/any", "any", env.get("PGPASSWORD"));
    var meta = conn.getMetaData();
    print(meta.getSchemas(), "TABLE_SCHEM");
    print(meta.getTables(null, null, "%", new String[] {"TABLE", "MATERIALIZED VIEW"}), "TABLE_NAME", "TABLE_TYPE");
    print(meta.getColumns(null, "public", "items", "%"), "COLUMN_NAME", "TYPE_NAME", "DATA_TYPE", "IS_NULLABLE");
    print(meta.getColumns(null, "public", "items", "price"), "COLUMN_SIZE", "DECIMAL_DIGITS");
    print(meta.getPrimaryKeys(null, "public", "hits"), "COLUMN_NAME", "KEY_SEQ");
    print(meta.getIndexInfo(null, "public", "items", false, false), "INDEX_NAME", "COLUMN_NAME");
    print(meta.getImportedKeys(null, "public", "items"));
    print(meta.getFunctions(null, "public", "%"));
    print(meta.getProcedures(null, "public", "%"));
    System.out.println(List.of(meta.getTypeInfo().next(), meta.getSQLKeywords().contains("emit"), conn.getSchema(), conn.getTransactionIsolation(), conn.isValid(60)));

    var query = conn.prepareStatement("SELECT * FROM items WHERE id = ? AND name = ? AND price < ? AND added >= ?");
    var seen = new HashSet<String>();
    for (int i = 0; i < 7; i++) { // from the fifth it is prepared, and its values come in binary
      query.setInt(1, 1);
      query.setString(2, "tea");
      query.setBigDecimal(3, new BigDecimal("2.505"));
      query.setTimestamp(4, Timestamp.valueOf("2026-03-01 10:00:00.250"));
      var row = query.executeQuery();
      row.next();
      seen.add(List.of(row.getInt("id"), row.getBigDecimal("price"), row.getTimestamp("added"), Arrays.asList((String[]) row.getArray("tags").getArray())).toString());
    }
    System.out.println(seen);
    try {
      conn.createStatement().execute("SELECT * FROM 'access.jsonl'");
    } catch (SQLException e) {
      System.out.println(e.getSQLState());
    }

    conn.setAutoCommit(false);
    var subscription = conn.prepareStatement("SELECT * FROM ticks WHERE n > ? EMIT CHANGES");
    subscription.setLong(1, 0);
    subscription.setFetchSize(1000);
    var changes = subscription.executeQuery();
    for (int i = 0; i < 3 && changes.next(); i++) System.out.print(changes.getString("_op"));
    System.out.println();
    conn.commit();
    conn.close();
  }
}
